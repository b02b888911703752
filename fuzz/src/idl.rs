//! Input: an IDL, a NUL, and data that is read as an instruction, a logged event and a sent one.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_decoders::IdlDecoder;
use kb_sol_engine::programs::EVENT_INSTRUCTION;
use kb_sol_engine::{Decoded, Decoder, ExtractionBundle};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

use crate::decoding;

/// The program logs a line of data and one of text, and calls itself.
static BUNDLE: LazyLock<ExtractionBundle> = LazyLock::new(|| {
    let logs =
        ["5 invoke [1]", "Program data: AA==", "Program log: AA==", "5 invoke [2]", "5 success", "5 success"];
    decoding::bundle(&Tx::new(1).call(5).inner(5, Some(2)).logs(&logs))
});

pub fn check(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let Some(Ok(json)) = parts.next().map(str::from_utf8) else { return };
    let data = parts.next().unwrap_or_default();
    let program = Some(BUNDLE.instructions[0].program_id);
    let decoder = match IdlDecoder::from_json(json, program) {
        Ok(decoder) => decoder,
        Err(error) => return assert!(!error.to_string().contains('\0')),
    };
    for label in [decoder.name(), decoder.version(), decoder.surface()] {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:+-".contains(&byte);
        assert!((1..=100).contains(&label.len()) && label.bytes().all(is_allowed), "{label:?}");
    }

    let mut bundle = BUNDLE.clone();
    bundle.instructions[0].data = data.to_vec();
    bundle.instructions[1].data = [&EVENT_INSTRUCTION, data].concat();
    bundle.logs[1].text = format!("Program data: {}", BASE64_STANDARD.encode(data));
    bundle.logs[2].text = format!("Program log: {}", BASE64_STANDARD.encode(data));
    let results = |decoder| bundle.calls().map(|call| decoding::decode(decoder, call)).collect::<Vec<_>>();
    let first = results(&decoder);
    if let Decoded::Events(events) = &first[0] {
        assert_eq!(events.len(), 1, "an event that was also sent is stored twice");
    }

    let value: Value = serde_json::from_str(json.trim_start_matches('\u{feff}')).expect("it was loaded");
    let respelled = IdlDecoder::from_json(&format!("{value:#}"), program).expect("spacing makes it invalid");
    assert_eq!(respelled.version(), decoder.version(), "spacing changes the version");
    assert_eq!(results(&respelled), first, "spacing changes the results");

    bundle.instructions.pop();
    decoding::decode(&decoder, bundle.calls().next().expect("there is one"));
}
