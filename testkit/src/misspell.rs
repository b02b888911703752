//! Other spellings of compact JSON, for comparing two parsers.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[rustfmt::skip]
const PIECES: [&str; 42] = [
    "", " ", "\n", "\t", "\u{b}", "\0", ",", ":", "\"", "\\", "[", "]", "{", "}", "0", "00", "1", "-", "-0", ".", ".0", "e",
    "e2", "é", "\\n", "\\u0041", "\\ud800", "\\u00", "null", "true", "\"\"", "[]", "{}", "256", "4294967296", "\"7\"",
    "18446744073709551615", "18446744073709551616", "1e999", "\"x\":[1,{}],", "\"accountKeyIndexes\":[],", "[1,]",
];

/// With a space after each comma and colon, as PostgreSQL writes it.
pub fn spaced(json: &str) -> String {
    let value: serde_json::Value = serde_json::from_str(json).expect("it is JSON");
    format!("{value:#}").replace(",\n", ", \n").lines().map(str::trim_start).collect()
}

/// `count` texts, the same on every call. In each, a piece takes the place of a few bytes or of a value, or a member is
/// repeated or left out.
pub fn misspellings(json: &str, count: usize) -> impl Iterator<Item = String> {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut below = move |end: usize| random.next_u32() as usize % end;
    let marks = Vec::from_iter(json.match_indices([',', ':', '[', ']', '{', '}']).map(|(at, _)| at));
    (0..count).map(move |_| {
        let (mark, piece) = (below(marks.len() - 1), PIECES[below(PIECES.len())]);
        let (start, end) = (marks[mark] + 1, marks[mark + 1]);
        let to_comma = json[start..].split_inclusive(',').next().unwrap_or_default();
        let (range, piece) = match below(6) {
            0 => (start..end, piece),
            1 => (end..end, piece),
            2 => (start..start, to_comma),
            3 => (start..start + to_comma.len(), ""),
            _ => {
                let at = start + below(end - start + 1);
                (json.floor_char_boundary(at)..json.floor_char_boundary(at + below(2)), piece)
            }
        };
        [&json[..range.start], piece, &json[range.end..]].concat()
    })
}
