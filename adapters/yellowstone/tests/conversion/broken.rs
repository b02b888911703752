use kb_sol_testkit::builder::{Tx, signature};
use kb_sol_testkit::protobuf;
use kb_sol_yellowstone::{read_block, read_transaction, read_update};
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::{
    Message, SubscribeUpdateBlock, SubscribeUpdateTransactionInfo as Entry, TransactionError,
    TransactionStatusMeta, UnixTimestamp,
};
use yellowstone_grpc_proto::prost::Message as _;

use crate::CONFIRMED;

fn message(entry: &mut Entry) -> &mut Message {
    entry.transaction.as_mut().unwrap().message.as_mut().unwrap()
}

fn meta(entry: &mut Entry) -> &mut TransactionStatusMeta {
    entry.meta.as_mut().unwrap()
}

#[test]
fn a_field_that_does_not_fit_is_named_and_the_bytes_are_kept() {
    type Damage = fn(&mut Entry);
    let cases: [(&str, Damage); 10] = [
        ("transaction: it is missing", |entry| entry.transaction = None),
        ("message.header: it is missing", |entry| message(entry).header = None),
        ("account_keys: expected 32 bytes, not 31", |entry| message(entry).account_keys[1].truncate(31)),
        ("program_id_index: 256 is out", |entry| message(entry).instructions[0].program_id_index = 256),
        ("inner_instructions: 256 is out", |entry| meta(entry).inner_instructions[0].index = 256),
        ("a base58 key", |entry| meta(entry).pre_token_balances[0].owner = "0".into()),
        ("amount", |entry| meta(entry).post_token_balances[0].ui_token_amount = Some(Default::default())),
        ("meta.err", |entry| meta(entry).err = Some(TransactionError::default())),
        ("compute_units", |entry| meta(entry).compute_units_consumed = Some(1 << 53)),
        ("there is no signature", |entry| entry.transaction.as_mut().unwrap().signatures.clear()),
    ];
    for (cause, damage) in cases {
        let mut update = protobuf::transaction(&Tx::full(1).0);
        damage(update.transaction.as_mut().unwrap());
        let refusal = read_transaction(&update.encode_to_vec(), CONFIRMED).unwrap_err();
        assert!(refusal.cause.contains(cause), "{refusal}");
        assert_eq!((refusal.code, refusal.signature), ("invalid_transaction", signature(1).parse().ok()));
        assert_eq!(refusal.payload, Some(update.encode_to_vec()));
    }
}

#[test]
fn a_message_that_is_cut_off_anywhere_is_refused() {
    let bytes = protobuf::transaction_update(&Tx::full(1).0);
    for cut in (1..bytes.len()).map(|len| &bytes[..len]) {
        let refusal = read_update(cut, CONFIRMED).remove(0).unwrap_err();
        assert_eq!((refusal.code, refusal.payload.as_deref()), ("invalid_protobuf", None));
        assert!(
            read_block(cut, 1, CONFIRMED).remove(0).is_err() && read_transaction(cut, CONFIRMED).is_err()
        );
    }
}

#[test]
fn only_a_message_with_a_transactions_signature_is_kept() {
    let mut bytes = protobuf::transaction_update(&Tx::new(1).logs(&["Program log: ?"]).0);
    let log = bytes.windows(6).position(|window| window == b"log: ?").unwrap();
    bytes[log] = 0xff;
    let refusal = read_update(&bytes, CONFIRMED).remove(0).unwrap_err();
    assert_eq!((refusal.code, refusal.signature), ("invalid_protobuf", signature(1).parse().ok()));
    assert_eq!(refusal.payload, Some(bytes));

    // The last is valid protobuf, whose one field is unknown.
    let keypair = format!("{:?}", [7; 64]).into_bytes();
    for foreign in [keypair, vec![7; 64], [&[0x7a, 64][..], &[7; 64]].concat()] {
        assert_eq!(read_transaction(&foreign, CONFIRMED).unwrap_err().payload, None);
        let mut inputs =
            read_update(&foreign, CONFIRMED).into_iter().chain(read_block(&foreign, 1, CONFIRMED));
        assert!(inputs.all(|input| input.unwrap_err().payload.is_none()));
    }
}

#[test]
fn a_bad_fact_beside_the_document_is_left_out() {
    let good = protobuf::transaction(&Tx::full(1).0);
    let mut entry = good.transaction.clone().unwrap();
    (entry.index, meta(&mut entry).cost_units) = (1 << 32, Some(1 << 53));
    let block_time = Some(UnixTimestamp { timestamp: -1 });
    let block =
        SubscribeUpdateBlock { slot: good.slot, block_time, transactions: vec![entry], ..Default::default() };
    let sighting = read_update(&protobuf::update(UpdateOneof::Block(block)), CONFIRMED).remove(0).unwrap();
    assert_eq!(sighting.transaction, read_transaction(&good.encode_to_vec(), CONFIRMED).unwrap().transaction);
    assert_eq!(sighting.context, Default::default());
}
