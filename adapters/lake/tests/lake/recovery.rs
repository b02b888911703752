//! Runs that were cut short, and lakes that were damaged.

use std::fs;

use kb_sol_engine::Pipeline;
use kb_sol_lake::{LakeError, Options, Writer, status};

use crate::{Lake, numbered, parts_of, sighting, transaction};

#[test]
fn a_run_that_goes_on_writes_the_files_of_one_that_never_stopped() {
    let (whole, options) = (Lake::new(), parts_of(6));
    whole.write(&options, numbered(0..40));
    for stop in [5, 13, 25, 39] {
        let lake = Lake::new();
        let mut writer = lake.writer(&options);
        numbered(0..stop).into_iter().for_each(|seen| writer.add(seen).unwrap());
        drop(writer);
        let written = lake.rows("core_transactions").len() as u64;
        assert!(written < stop.into() && written + 12 > stop.into());
        assert_eq!(lake.write(&options, numbered(0..40)).new, 40 - written);
        assert!(lake.files() == whole.files(), "after {stop}");
    }
}

/// A folder in the place of a new file fails the commit just there, after the manifest is replaced.
#[test]
fn a_commit_that_breaks_off_doubles_no_row_and_is_finished_by_the_next_run() {
    let dated = || (20..24).map(|n| sighting(transaction(n).with("/blockTime", 1_700_000_000)));
    let (whole, options) = (Lake::new(), Options::default());
    whole.write(&options, numbered(20..30));
    whole.write(&options, dated());
    for table in ["core_account_keys", "core_transactions"] {
        let lake = Lake::new();
        lake.write(&options, numbered(20..30));
        let new = whole.files().into_keys().rfind(|path| path.starts_with(table)).unwrap();
        fs::create_dir(lake.path().join(&new)).unwrap();
        let mut writer = lake.writer(&options);
        dated().for_each(|seen| writer.add(seen).unwrap());
        assert!(matches!(writer.finish(), Err(LakeError::File { .. })));
        fs::remove_dir(lake.path().join(&new)).unwrap();

        assert!(lake.all_rows().values().all(|rows| rows.windows(2).all(|pair| pair[0] != pair[1])));
        assert!(status(lake.path(), 0..=u64::MAX).unwrap().missing_files > 0);
        assert_eq!(lake.write(&options, dated()).duplicate, 4);
        assert!(lake.files() == whole.files(), "at {table}");
    }
}

#[test]
fn a_lost_file_is_noticed_and_written_again() {
    let (lake, options) = (Lake::new(), Options::default());
    lake.write(&options, numbered(20..30));
    let rows = lake.all_rows();
    fs::remove_dir_all(lake.path().join("core_logs")).unwrap();
    assert_eq!(status(lake.path(), 0..=u64::MAX).unwrap().missing_files, 1);
    assert_eq!((lake.write(&options, numbered(20..30)).updated, lake.all_rows()), (10, rows.clone()));

    fs::remove_dir_all(lake.path().join("core_logs")).unwrap();
    assert_eq!(lake.write(&options, numbered(20..24)).updated, 4);
    assert_eq!(lake.write(&options, numbered(20..30)).updated, 6);
    assert_eq!(lake.all_rows(), rows);
}

#[test]
fn a_part_whose_index_is_lost_is_uncovered_and_written_again() {
    for is_deleted in [true, false] {
        let (lake, options) = (Lake::new(), Options::default());
        let mut writer = lake.writer(&options);
        numbered(0..30).into_iter().for_each(|seen| writer.add(seen).unwrap());
        writer.cover(990..=1004).unwrap();
        writer.finish().unwrap();
        let (rows, files) = (lake.all_rows(), crate::files_under(&lake.path().join("_lake/slot_range=0")));
        let index = files.iter().find(|path| path.extension().is_some_and(|end| end == "index")).unwrap();
        if is_deleted { fs::remove_file(index) } else { fs::write(index, "cut") }.unwrap();

        assert_eq!(lake.write(&options, numbered(0..4)).new, 4);
        let status = status(lake.path(), 0..=u64::MAX).unwrap();
        assert_eq!((status.missing_files, status.transactions), (0, 14));
        assert_eq!(Vec::from_iter(status.covered(&options.filter).ranges()), [1000..=1004]);
        assert_eq!((lake.write(&options, numbered(0..30)).new, lake.all_rows()), (16, rows));
    }
}

#[test]
fn records_that_are_gone_foreign_or_of_a_later_release_are_refused() {
    let lake = Lake::new();
    lake.write(&Options::default(), numbered(20..22));
    let (manifest, files) = (lake.path().join("_lake/slot_range=1000/manifest.json"), lake.files());
    let text = fs::read_to_string(&manifest).unwrap();
    let error = || {
        let mut writer = Writer::open(lake.path(), Pipeline::new(), Options::default(), drop).unwrap();
        writer.add(numbered([21]).remove(0)).unwrap();
        writer.finish().unwrap_err().to_string()
    };
    fs::write(&manifest, text.replace("\"format\":1", "\"format\":2")).unwrap();
    assert!(error().contains("upgrade kb-sol"));
    fs::write(&manifest, text.replace("\"retired\":[]", r#""retired":[["..","a"]]"#)).unwrap();
    assert!(error().contains("outside the lake"));
    fs::remove_file(&manifest).unwrap();
    assert!(error().contains("has no record of"));
    assert!(lake.files() == files);
}
