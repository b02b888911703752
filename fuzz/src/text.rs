//! Input: lines. Each is read as every small text type, and together they are a transaction's logs.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::LazyLock;

use kb_sol_engine::canonical::LogText;
use kb_sol_engine::canonical::model::Document;
use kb_sol_engine::{CanonicalTransaction, Digest, InstructionPath, Log, LogKind, Pubkey, Signature};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::{ED25519, Tx};

use crate::invariants;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let lines: Vec<_> = text.split('\n').collect();
    for line in &lines {
        check_base58(line);
        if let Ok(digest) = line.parse::<Digest>() {
            assert_eq!(digest.to_string(), line.to_ascii_lowercase());
        }
    }
    check_paths(&lines);
    check_logs(&lines);
}

/// kb-sol decodes with a faster crate than bs58, and keeps the text beside the bytes.
fn check_base58(text: &str) {
    let expected = bs58::decode(text).into_vec().ok();
    assert_eq!(base58_turbo::BITCOIN.decode(text).ok(), expected);
    check_sized::<Pubkey, 32>(text, expected.as_deref());
    check_sized::<Signature, 64>(text, expected.as_deref());
}

fn check_sized<T, const N: usize>(text: &str, bytes: Option<&[u8]>)
where
    T: FromStr + From<[u8; N]> + Display + Debug + PartialEq,
{
    let expected = bytes.and_then(|bytes| <[u8; N]>::try_from(bytes).ok()).map(T::from);
    assert_eq!(text.parse().ok(), expected);
    assert!(expected.is_none_or(|value| value.to_string() == text));
}

fn check_paths(lines: &[&str]) {
    let numbers = |path: &InstructionPath| -> Vec<u16> {
        path.as_str().split('.').map(|digits| digits.parse().expect("a position is a number")).collect()
    };
    let paths: Vec<InstructionPath> = lines.iter().flat_map(|line| line.parse()).collect();
    for path in &paths {
        let positions = numbers(path);
        assert_eq!(positions.iter().map(u16::to_string).collect::<Vec<_>>().join("."), path.as_str());
        assert_eq!(path.parent().as_ref().map(numbers).unwrap_or_default(), positions[..path.depth() - 1]);
    }
    for [a, b] in paths.array_windows() {
        assert_eq!(a.cmp(b), numbers(a).cmp(&numbers(b)));
    }
}

/// Keys 5, 6 and 7 are programs. A precompile runs between two instructions, and the second one fails.
static DOCUMENT: LazyLock<Document> = LazyLock::new(|| {
    let first = Tx::new(1).key(8, ED25519).call(5).inner(6, None).inner(7, None).inner(6, None);
    let reply = first.call(8).call(6).inner(7, Some(2)).inner(5, Some(3)).failing_at(2).call(7).json();
    let sighting = read_json(&reply, &ReadOptions::default()).remove(0).expect("the reply is valid");
    sighting.transaction.document().clone()
});

fn check_logs(lines: &[&str]) {
    let mut document = DOCUMENT.clone();
    // A fuzzer would seldom spell a key, so `#5` stands for key 5.
    let expand = |line: &&str| {
        let keys = &DOCUMENT.message.account_keys;
        LogText((5..=8).fold(line.to_string(), |line, i| line.replace(&format!("#{i}"), keys[i].as_str())))
    };
    let logs = lines.iter().take(u16::MAX.into()).map(expand).collect();
    document.meta.as_mut().expect("the reply has meta").logs = Some(logs);

    let transaction = CanonicalTransaction::from_document(document.clone()).expect("any text is a log line");
    let bundle = transaction.extract().expect("no log fails an extraction");
    invariants::check_bundle(&bundle, &document);
    for log in &bundle.logs {
        let call = bundle.instructions.iter().find(|call| Some(&call.path) == log.instruction_path.as_ref());
        let is_program_text = log.text.starts_with("Program log: ");
        assert!(!is_program_text || log.kind == LogKind::Log, "a program's text passes for {}", log.kind);
        if let Some(call) = call {
            check_frame_line(log, &call.program_id, call.path.depth());
        }
    }
}

/// A frame line that is linked to a call is just what the runtime writes for that call.
fn check_frame_line(log: &Log, program: &Pubkey, depth: usize) {
    match log.kind {
        LogKind::Invoke => assert_eq!(log.text, format!("Program {program} invoke [{depth}]")),
        LogKind::Success => assert_eq!(log.text, format!("Program {program} success")),
        LogKind::Failed => assert!(log.text.starts_with(&format!("Program {program} failed: "))),
        LogKind::Consumed => {
            let numbers: Vec<u64> = log.text.split(' ').flat_map(str::parse).collect();
            let [used, budget] = numbers[..] else { panic!("{} has no two numbers", log.text) };
            assert_eq!(log.text, format!("Program {program} consumed {used} of {budget} compute units"));
        }
        _ => {}
    }
}
