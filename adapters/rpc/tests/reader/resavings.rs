use std::io::{Read, Write};

use kb_sol_engine::{BlockContext, Digest, Input};
use kb_sol_rpc::ReadOptions;
use kb_sol_testkit::{sample, sample_text};
use serde_json::Value;

use crate::{read, read_file, read_from};

fn facts(inputs: Vec<Input>) -> Vec<(Digest, BlockContext)> {
    inputs.into_iter().map(Result::unwrap).map(|seen| (seen.transaction.hash(), seen.context)).collect()
}

fn respelled(spell: fn(u64) -> Value) -> Vec<u8> {
    fn walk(value: &mut Value, spell: fn(u64) -> Value) {
        match value {
            Value::Object(map) => map.values_mut().for_each(|value| walk(value, spell)),
            Value::Array(items) => items.iter_mut().for_each(|value| walk(value, spell)),
            _ => value.as_u64().into_iter().for_each(|integer| *value = spell(integer)),
        }
    }
    let mut results = Value::from(sample());
    walk(&mut results, spell);
    results.to_string().into()
}

fn resavings() -> Vec<(&'static str, Vec<u8>)> {
    let (text, results) = (sample_text(), sample());
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let pretty: Vec<_> = results.iter().map(|result| format!("{result:#}")).collect();
    let unindented = pretty.concat().lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("blank lines", format!("\n \n{}", text.replace('\n', "\n\t\n\n")).into()),
        ("integers as text", respelled(|n| n.to_string().into())),
        ("integers with a point", respelled(|n| (n as f64).into())),
        ("no line ends", text.replace('\n', "").into()),
        ("escaped slashes", text.replace('/', "\\/").into()),
        ("UTF-8 BOM", format!("\u{feff}{text}").into()),
        ("a BOM before each line", text.replace('\n', "\n\u{feff}").into()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("pretty, with sorted keys", pretty.join("\n").into()),
        ("pretty, with no indent", unindented.into()),
        ("an array", serde_json::to_vec(&results).unwrap()),
        ("a pretty array", serde_json::to_vec_pretty(&results).unwrap()),
        (
            "an array on each line",
            results
                .chunks(5)
                .map(|part| serde_json::to_string(part).unwrap() + "\n")
                .collect::<String>()
                .into(),
        ),
    ]
}

#[test]
fn a_file_saved_again_gives_the_same_transactions() {
    let expected = facts(read(sample_text()));
    assert_eq!(expected.len(), sample().len());
    for (how, bytes) in resavings() {
        assert_eq!(facts(read(bytes)), expected, "{how}");
    }
}

struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(7);
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn a_slow_pipe_gives_the_same_transactions() {
    let expected = facts(read(sample_text()));
    for (how, bytes) in resavings() {
        assert_eq!(facts(read_from(Trickle(&bytes))), expected, "{how}");
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn compression_and_the_files_name_make_no_difference() {
    let text = sample_text().into_bytes();
    let (first, second) = text.split_at(text.len() / 2);
    for (name, bytes) in [
        ("données d'été 2026.jsonl", text.clone()),
        ("joined.JSON.GZ", [gzip(first), gzip(second)].concat()),
        ("a.zst", zstd::encode_all(&text[..], 1).unwrap()),
    ] {
        assert_eq!(facts(read_file(name, bytes, ReadOptions::default())), facts(read(&text)), "{name}");
    }
}
