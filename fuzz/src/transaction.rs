//! Input: a count, that many bytes that choose edits, then the rolls of a valid execution.

use arbitrary::Unstructured;
use kb_sol_engine::CanonicalTransaction;
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::execution::Execution;
use serde_json::Value;

use crate::{invariants, mutation};

pub fn check(input: &[u8]) {
    let Some((&count, rest)) = input.split_first() else { return };
    let (choices, rolls) = rest.split_at(rest.len().min(usize::from(count % 64)));
    let mut choices = Unstructured::new(choices);

    let execution = Execution::from_rolls(rolls);
    let original = read(&execution.reply).expect("a valid execution is accepted");

    let mut reply = execution.withholding(choices.arbitrary().unwrap_or(0));
    let is_edited = !choices.is_empty();
    while !choices.is_empty() {
        // An edit that finds nothing to change, such as an item of an empty list, is passed over.
        mutation::apply(&mut reply, &mut choices).ok();
    }
    let Some(changed) = read(&reply) else { return assert!(is_edited, "a poorer sighting is refused") };
    invariants::check(&changed);

    let merged = original.merge(&changed);
    assert_eq!(merged, changed.merge(&original), "the order of merging matters");
    assert!(is_edited || merged.as_ref() == Some(&original), "a poorer sighting changes the document");
    if let Some(merged) = merged {
        assert_eq!(merged.merge(&original).as_ref(), Some(&merged));
        assert_eq!(merged.merge(&changed).as_ref(), Some(&merged));
        if merged != changed {
            invariants::check(&merged);
        }
    }
}

fn read(reply: &Value) -> Option<CanonicalTransaction> {
    let mut inputs = read_json(&reply.to_string(), &ReadOptions::default());
    assert_eq!(inputs.len(), 1, "a reply is one sighting or one refusal");
    inputs.remove(0).ok().map(|sighting| sighting.transaction)
}
