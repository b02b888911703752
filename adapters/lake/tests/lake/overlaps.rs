//! Input that comes more than once.

use kb_sol_engine::{Commitment, Pipeline, Sighting};
use kb_sol_lake::{Notice, Options, Writer};
use kb_sol_testkit::seeded;
use parquet::file::reader::{FileReader, SerializedFileReader};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{Lake, numbered, parts_of, sighting, transaction};

#[test]
fn a_rerun_changes_nothing_and_the_number_of_cores_makes_no_difference() {
    let (lake, other, mut options) = (Lake::new(), Lake::new(), parts_of(150));
    assert_eq!(lake.write(&options, numbered(0..200)).new, 200);
    let changed = || {
        Vec::from_iter(
            crate::files_under(lake.path()).iter().map(|path| path.metadata().unwrap().modified().unwrap()),
        )
    };
    let before = changed();
    let again = lake.write(&options, numbered(0..200));
    assert_eq!((again.duplicate, again.files, changed()), (200, 0, before));

    options.jobs = options.jobs.saturating_add(3);
    other.write(&options, numbered(0..200));
    assert!(lake.files() == other.files());
}

/// Transaction `n`, with or without its time, its position and its logs.
fn copy(n: u32, knows: u8) -> Sighting {
    let mut copy = transaction(n);
    for (bit, pointer, value) in [(1, "/blockTime", 1_700_000_000), (2, "/transactionIndex", n % 2)] {
        copy = copy.with(pointer, (knows & bit != 0).then_some(value));
    }
    sighting(if knows & 4 == 0 { copy.with("/meta/logMessages", Value::Null) } else { copy })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_order_of_copies_gives_the_rows_of_what_they_know_together(
        runs in prop::collection::vec(prop::collection::vec((14..26_u32, 0..8_u8), 1..16), 1..4),
        part_size in 2..9_u64,
        documents: bool,
    ) {
        let (lake, expected, mut options) = (Lake::new(), Lake::new(), parts_of(part_size));
        options.documents = documents;
        // Without documents, only what is beside them can be merged.
        let floor = if documents { 0 } else { 4 };
        let mut known = std::collections::BTreeMap::<_, u8>::new();
        for run in runs {
            run.iter().for_each(|(n, knows)| *known.entry(*n).or_default() |= knows | floor);
            let summary = lake.write(&options, run.iter().map(|(n, knows)| copy(*n, knows | floor)));
            prop_assert_eq!(summary.new + summary.duplicate + summary.updated, run.len() as u64);
        }
        expected.write(&options, known.iter().map(|(n, knows)| copy(*n, *knows)));
        prop_assert_eq!(lake.all_rows(), expected.all_rows());
        prop_assert_eq!(kb_sol_lake::status(lake.path(), 0..=u64::MAX).unwrap().transactions, known.len() as u64);
    }
}

#[test]
fn a_file_of_several_row_groups_loses_only_the_rows_that_are_replaced() {
    let (lake, expected, options) = (Lake::new(), Lake::new(), Options::default());
    // So many blocks end a batch, and with it a row group.
    let mut writer = lake.writer(&options);
    for n in 0..6 {
        writer.add(copy(n, 4)).unwrap();
        (0..500).for_each(|_| writer.cover(1..=1).unwrap());
    }
    writer.finish().unwrap();
    let logs = lake
        .files()
        .into_iter()
        .find(|(path, _)| path.starts_with("core_logs") && path.to_string_lossy().contains("/990-"));
    assert_eq!(SerializedFileReader::new(bytes::Bytes::from(logs.unwrap().1)).unwrap().num_row_groups(), 3);
    assert_eq!(lake.write(&options, [copy(2, 7)]).updated, 1);
    expected.write(&options, (0..6).map(|n| copy(n, if n == 2 { 7 } else { 4 })));
    assert_eq!(lake.all_rows(), expected.all_rows());
}

#[test]
fn a_copy_that_differs_stays_out_unless_it_may_take_over() {
    let other = || sighting(transaction(1).with("/meta/fee", 6000));
    let fee = |lake: &Lake| lake.rows("core_transactions").concat().contains("fee: 6000");
    for documents in [false, true] {
        let (lake, mut options) = (Lake::new(), Options::default());
        options.documents = documents;
        assert_eq!(lake.write(&options, numbered(0..3).into_iter().chain([other()])).conflict, 1);
        assert_eq!((lake.write(&options, [other()]).conflict, fee(&lake)), (1, false));

        let mut surer = other();
        surer.commitment = Commitment::Finalized;
        assert_eq!((lake.write(&options, [surer]).updated, fee(&lake)), (1, true));
        options.replace = true;
        lake.write(&options, numbered([1]));
        assert_eq!((fee(&lake), lake.rows("core_transactions").len()), (false, 3));
    }
}

fn logging(lines: &[&str]) -> Sighting {
    sighting(transaction(1).with("/meta/logMessages", json!(lines)))
}

#[test]
fn the_fuller_copy_wins_in_any_order_and_any_batches() {
    let whole = || sighting(transaction(1));
    let without = |pointer| (sighting(transaction(1).with(pointer, Value::Null)), whole());
    let cut = || logging(&["a", "Log truncated"]);
    let pairs = [
        (cut(), logging(&["a", "b", "c"])),
        (cut(), logging(&["a", "b", "Log truncated"])),
        without("/meta/logMessages"),
        without("/meta/innerInstructions"),
        without("/meta/preTokenBalances"),
        without("/meta"),
    ];
    for (case, (poor, full)) in pairs.into_iter().enumerate() {
        let expected = Lake::new();
        expected.write(&Options::default(), [full.clone()]);
        for (part_size, replace) in [(1, false), (1, true), (9, false)] {
            let (lake, mut options) = (Lake::new(), parts_of(part_size));
            options.replace = replace;
            let summary = lake.write(&options, [poor.clone(), full.clone(), poor.clone()]);
            assert_eq!((summary.new, summary.updated, summary.duplicate), (1, 1, 1), "case {case}");
            assert_eq!(lake.write(&options, [poor.clone()]).duplicate, 1, "case {case}");
            assert_eq!(lake.write(&options, [poor.clone(), full.clone()]).duplicate, 2, "case {case}");
            assert_eq!(lake.all_rows(), expected.all_rows(), "case {case}");
        }
    }
}

#[test]
fn whole_logs_that_differ_are_a_conflict() {
    assert_eq!(Lake::new().write(&parts_of(1), [logging(&["a"]), logging(&["a", "b"])]).conflict, 1);
}

#[test]
fn of_copies_that_cannot_be_merged_the_same_one_wins_and_the_loss_is_told() {
    let [a, b] = ["/meta/logMessages", "/meta/innerInstructions"]
        .map(|pointer| sighting(transaction(1).with(pointer, Value::Null)));
    let rows = [[a.clone(), b.clone()], [b, a]].map(|copies| {
        let (lake, (sender, notices)) = (Lake::new(), std::sync::mpsc::channel());
        let notify = move |notice| sender.send(notice).unwrap();
        crate::finish(Writer::open(lake.path(), Pipeline::new(), parts_of(1), notify).unwrap(), copies);
        assert!(matches!(Vec::from_iter(notices)[..], [Notice::Unmerged(_)]));
        lake.all_rows()
    });
    assert_eq!(rows[0], rows[1]);
}

#[test]
fn writers_that_run_at_once_write_each_row_once() {
    let (lake, expected) = (Lake::new(), Lake::new());
    let new = std::thread::scope(|scope| {
        let lake = &lake;
        let writers = [(0..40, 3), (10..50, 4), (0..50, 7)]
            .map(|(numbers, size)| scope.spawn(move || lake.write(&parts_of(size), numbered(numbers)).new));
        writers.map(|writer| writer.join().unwrap())
    });
    expected.write(&Options::default(), numbered(0..50));
    assert_eq!((new.iter().sum::<u64>(), lake.all_rows()), (50, expected.all_rows()));
}
