//! The decoders of the core programs, and those made from IDLs.

mod corpus;
mod idl;
mod native;

use kb_sol_engine::{Decoded, Decoder, ExtractionBundle, Pubkey};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

fn bundle(tx: &Tx) -> ExtractionBundle {
    read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap().transaction.extract().unwrap()
}

/// What `decoder` makes of a lone instruction of its first program.
fn decode(decoder: &dyn Decoder, accounts: &[Pubkey], data: &[u8]) -> Decoded {
    let mut bundle = bundle(&Tx::new(1).call(5));
    bundle.account_keys.resize(accounts.len(), bundle.account_keys[0].clone());
    bundle.account_keys.iter_mut().zip(accounts).for_each(|(key, account)| key.pubkey = *account);
    let instruction = &mut bundle.instructions[0];
    instruction.program_id = decoder.programs()[0];
    instruction.account_indexes = (0..accounts.len() as u8).collect();
    instruction.data = data.to_vec();
    decoder.decode(bundle.calls().next().unwrap())
}

#[track_caller]
fn events(decoded: Decoded) -> Vec<(String, Value)> {
    let Decoded::Events(events) = decoded else { panic!("{decoded:?}") };
    events.into_iter().map(|event| (event.name, event.payload)).collect()
}

#[track_caller]
fn only_event(decoded: Decoded) -> (String, Value) {
    let [event] = events(decoded).try_into().unwrap();
    event
}

fn malformed(reason: &str) -> Decoded {
    Decoded::Malformed(reason.into())
}

fn key(n: u8) -> Pubkey {
    Pubkey::from([n; 32])
}
