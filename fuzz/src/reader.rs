//! Input: the bytes of a file.

use std::io::{self, Read};
use std::sync::LazyLock;

use kb_sol_engine::canonical::may_quarantine;
use kb_sol_engine::{Input, Sighting, Source};
use kb_sol_rpc::{ReadOptions, Reader, read_json};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

use crate::invariants;

/// The reader refuses deeper records, and gives up on a file after this many that are no transactions.
const MAX_DEPTH: usize = 100;
const MAX_FOREIGN_RUN: usize = 1000;

pub fn check(file: &[u8]) {
    let inputs = read(file);
    assert_eq!(read(Trickle { file, reads: 0 }), inputs, "the size of reads changes the result");

    for input in &inputs {
        match input {
            Ok(sighting) => {
                invariants::check(&sighting.transaction);
                check_export(sighting);
            }
            Err(refusal) => {
                assert!(!refusal.cause.is_empty() && refusal.source.origin.is_some());
                assert!(refusal.payload.as_deref().is_none_or(may_quarantine), "it would keep other input");
            }
        }
    }
    check_lone_object(file, &inputs);

    let is_utf16 = matches!(file, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    // A zip or a tar is refused whole, and what follows zstd or an Old Faithful archive is read as part of it.
    let is_archive = matches!(&inputs[..], [Err(refusal)] if refusal.code == "unreadable")
        || matches!(file, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
        || file.iter().take(16).any(|byte| [0x01, 0xa2].contains(byte));
    if !is_utf16 && !is_archive && inputs.len() < MAX_FOREIGN_RUN / 2 {
        check_next_line_survives(file);
    }
}

fn read(file: impl Read + Send) -> Vec<Input> {
    let reader = Reader::new(file, "file", ReadOptions::default());
    reader.map(|input| with_source(input, |source| source.received_at = None)).collect()
}

fn with_source(mut input: Input, change: impl Fn(&mut Source)) -> Input {
    change(match &mut input {
        Ok(sighting) => &mut sighting.source,
        Err(refusal) => &mut refusal.source,
    });
    input
}

fn check_export(sighting: &Sighting) {
    let line = sighting.to_export_line();
    let back = read(line.as_bytes()).into_iter();
    let back: Vec<_> =
        back.map(|input| with_source(input, |source| *source = sighting.source.clone())).collect();
    assert_eq!(back, [Ok(sighting.clone())], "its export reads as something else");
}

/// Where serde_json sees one object, the scanner must cut out just that.
fn check_lone_object(file: &[u8], inputs: &[Input]) {
    let Ok(text) = str::from_utf8(file) else { return };
    let is_object = serde_json::from_str::<Value>(text).is_ok_and(|value| value.is_object());
    if is_object && text.matches(['{', '[']).count() <= MAX_DEPTH {
        let bare = |input: &Input| with_source(input.clone(), |source| *source = Source::new(""));
        let direct = read_json(text.trim(), &ReadOptions::default());
        assert_eq!(inputs.iter().map(bare).collect::<Vec<_>>(), direct.iter().map(bare).collect::<Vec<_>>());
    }
}

fn check_next_line_survives(file: &[u8]) {
    // Brackets inside a string mislead a scanner that has lost track of the quotes.
    static LINE: LazyLock<String> = LazyLock::new(|| Tx::new(7).logs(&["}]}", "{"]).json());
    let inputs = read(&[file, b"\n", LINE.as_bytes(), b"\n"].concat()[..]);
    let last = inputs.iter().flatten().last().map(|sighting| sighting.source.size);
    assert_eq!(last, Some(Some(LINE.len() as u64)), "the good line that follows is lost");
}

/// Gives a file in pieces whose sizes its own bytes choose, so that an input stays a plain file.
struct Trickle<'a> {
    file: &'a [u8],
    reads: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reads += 1;
        let roll = self.reads + self.file.len() + usize::from(self.file.first().copied().unwrap_or(0));
        if self.reads.is_multiple_of(5) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let size = [1, 1, 1, 2, 3, 17, 200][roll % 7].min(buffer.len());
        self.file.read(&mut buffer[..size])
    }
}
