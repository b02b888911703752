//! Several threads read what one does, in the same order.

use std::io::{Cursor, Read, Write};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kb_sol_engine::{Refusal, Sighting};
use kb_sol_rpc::{ReadOptions, Reader, Reading, read_in_parallel};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::wait_until;
use serde_json::json;

const JOBS: NonZeroUsize = NonZeroUsize::new(3).unwrap();

fn describe(sighting: Sighting) -> String {
    format!("{:?} {} {:?}", sighting.source.origin, sighting.transaction.hash(), sighting.context)
}

fn describe_refusal(refusal: &Refusal) -> String {
    format!("{} {refusal}", refusal.code)
}

/// Checks that the texts, as files and as streams, read alike in turn and in parallel. Gives how many inputs they have.
fn compare(texts: &[String], options: impl Fn() -> ReadOptions) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let path = |position: usize| folder.path().join(format!("{position}.json"));
    texts.iter().enumerate().for_each(|(position, text)| std::fs::write(path(position), text).unwrap());
    let readers = |are_files: bool| {
        let options = options();
        Vec::from_iter(texts.iter().enumerate().map(|(position, text)| match are_files {
            true => Reader::open(path(position), options.clone()).unwrap(),
            false => {
                Reader::new(Cursor::new(text.clone()), path(position).display().to_string(), options.clone())
            }
        }))
    };
    let expected = readers(true).into_iter().flatten();
    let expected = Vec::from_iter(
        expected.map(|input| input.map_or_else(|refusal| describe_refusal(&refusal), describe)),
    );
    for (are_files, jobs) in [(true, NonZeroUsize::MIN), (true, JOBS), (false, JOBS)] {
        let readings = read_in_parallel(readers(are_files).into_iter().map(Ok::<_, ()>), jobs, describe);
        let found = readings.map(|reading| match reading {
            Reading::Done(description) => description,
            Reading::Refused(refusal) => describe_refusal(&refusal),
            other => panic!("{other:?}"),
        });
        assert_eq!(Vec::from_iter(found), expected);
    }
    expected.len()
}

fn lines(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|n| Tx::new(n).json() + "\n").collect()
}

/// A block that does not state its slot.
fn block(parent_slot: u64, numbers: std::ops::Range<u32>) -> serde_json::Value {
    let entry = |n| Tx::new(n).with("/slot", serde_json::Value::Null).0;
    json!({"parentSlot": parent_slot, "transactions": Vec::from_iter(numbers.map(entry))})
}

#[test]
fn lines_blocks_and_broken_records_keep_their_order() {
    let texts = [
        lines(0..150) + "{\"cut\": [1\n" + &lines(150..200) + "null\n",
        json!({"slot": 8, "block": block(7, 0..150)}).to_string() + &lines(0..3),
        format!("[{},", Tx::new(1).json()),
    ];
    assert_eq!(compare(&texts, ReadOptions::default), 202 + 153 + 2);
}

#[test]
fn the_first_block_takes_the_assumed_slot() {
    let texts = [format!("{}\n{}", block(7, 0..100), block(6, 0..1)), block(5, 0..1).to_string()];
    assert_eq!(compare(&texts, || ReadOptions::default().with_slot(8)), 100 + 1 + 1);
}

#[test]
fn a_file_of_something_else_is_given_up_at_the_same_record() {
    let others = |count| "{\"a\": 1}\n".repeat(count);
    let texts =
        [others(999) + &lines(0..1) + &others(1500) + &lines(1..2), others(600), others(1000), lines(2..4)];
    assert_eq!(compare(&texts, ReadOptions::default), 2001 + 600 + 1001 + 2);
    assert_eq!(compare(&texts[2..], || ReadOptions::default().with_slot(8)), 1001 + 2);
}

#[test]
fn readers_that_are_empty_or_missing_are_named_in_their_place() {
    let reader = |text: String| Ok(Reader::new(Cursor::new(text), "test", ReadOptions::default()));
    let readers = [reader(lines(0..1)), Err("gone"), reader("[]".into()), reader(lines(1..2))];
    let readings = Vec::from_iter(read_in_parallel(readers, JOBS, |_| ()));
    assert_eq!(format!("{readings:?}"), r#"[Done(()), Unopened("gone"), Empty(2), Done(())]"#);
}

#[test]
fn a_record_of_a_pipe_does_not_wait_for_the_next() {
    let (pipe, mut writer) = std::io::pipe().unwrap();
    let reader = Reader::new(pipe, "pipe", ReadOptions::default());
    let mut readings = read_in_parallel([Ok::<_, ()>(reader)], JOBS, |_| ());
    for n in 0..3 {
        writer.write_all(lines(n..n + 1).as_bytes()).unwrap();
        assert!(matches!(readings.next(), Some(Reading::Done(()))));
    }
    drop(writer);
    assert!(readings.next().is_none());
}

#[test]
fn a_pipe_that_is_given_up_is_not_waited_for() {
    let (pipe, mut writer) = std::io::pipe().unwrap();
    writer.write_all("{\"a\": 1}\n".repeat(1000).as_bytes()).unwrap();
    let readers = [
        Reader::new(pipe, "pipe", ReadOptions::default()),
        Reader::new(Cursor::new(lines(0..1)), "next", ReadOptions::default()),
    ];
    let readings = Vec::from_iter(read_in_parallel(readers.map(Ok::<_, ()>), JOBS, |_| ()));
    assert!(readings.len() == 1002 && matches!(readings[1001], Reading::Done(())));
}

#[test]
fn the_threads_stay_near_the_reader_of_their_results_and_end_with_it() {
    struct Endless(Cursor<String>);

    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.set_position(self.0.position() % self.0.get_ref().len() as u64);
            self.0.read(buffer)
        }
    }

    let reader = Reader::new(Endless(Cursor::new(lines(0..1))), "endless", ReadOptions::default());
    let converted = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&converted);
    let readings =
        read_in_parallel([Ok::<_, ()>(reader)], JOBS, move |_| counter.fetch_add(1, Ordering::Relaxed));
    assert_eq!(readings.take(100).count(), 100);
    wait_until(|| Arc::strong_count(&converted) == 1);
    assert!(converted.load(Ordering::Relaxed) <= 100 + 2 * JOBS.get() + 1);
}

#[test]
#[should_panic = "no reading thread panics"]
fn a_panic_does_not_pass_for_the_end_of_the_input() {
    let reader = Reader::new(Cursor::new(lines(0..1)), "test", ReadOptions::default());
    read_in_parallel::<(), ()>([Ok(reader)], JOBS, |_| panic!("it fails")).count();
}
