//! Input: a protobuf message, read as each of the three that hold transactions.

use kb_sol_engine::{Commitment, Input};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_yellowstone::{read_block, read_transaction, read_update};

use crate::invariants;

pub fn check(input: &[u8]) {
    let commitment = Commitment::Confirmed;
    let alone = read_transaction(input, commitment);
    if let Err(refusal) = &alone {
        assert_eq!(
            refusal.payload.as_deref(),
            refusal.signature.map(|_| input),
            "only a transaction is kept"
        );
    }
    [vec![alone], read_update(input, commitment), read_block(input, 1, commitment)]
        .iter()
        .flatten()
        .for_each(check_input);
}

fn check_input(input: &Input) {
    let sighting = match input {
        Ok(sighting) => sighting,
        Err(refusal) => {
            return assert!(refusal.cause.len() < 1000 && !refusal.cause.contains('\0'), "{refusal}");
        }
    };
    invariants::check(&sighting.transaction);

    let line = sighting.to_export_line();
    let restored = read_json(&line, &ReadOptions::default()).remove(0).expect("its export is accepted");
    assert_eq!((&restored.transaction, restored.context), (&sighting.transaction, sighting.context));
}
