//! What the client sends.

use kb_sol_engine::Commitment;
use kb_sol_engine::sources::ReadRequest;
use yellowstone_grpc_proto::prelude::{
    CommitmentLevel, SubscribeRequest, SubscribeRequestFilterBlocksMeta, SubscribeRequestFilterSlots,
    SubscribeRequestFilterTransactions, SubscribeRequestPing,
};

const FILTER_NAME: &str = "kb-sol";

pub(super) fn subscription(
    &ReadRequest { ref filter, commitment, from_slot, .. }: &ReadRequest,
) -> SubscribeRequest {
    // A flag that is set selects one kind, so `failed` is left out to get both.
    let transactions = SubscribeRequestFilterTransactions {
        vote: (!filter.votes).then_some(false),
        account_include: filter.any_of_keys().iter().map(ToString::to_string).collect(),
        ..Default::default()
    };
    let level = match commitment {
        Commitment::Processed => CommitmentLevel::Processed,
        Commitment::Confirmed => CommitmentLevel::Confirmed,
        _ => CommitmentLevel::Finalized,
    };
    // The statuses of a new bank and of a dead slot count as updates between slots.
    let slots =
        SubscribeRequestFilterSlots { filter_by_commitment: Some(false), interslot_updates: Some(true) };
    SubscribeRequest {
        transactions: [(FILTER_NAME.into(), transactions)].into(),
        blocks_meta: [(FILTER_NAME.into(), SubscribeRequestFilterBlocksMeta {})].into(),
        slots: (commitment < Commitment::Finalized)
            .then(|| (FILTER_NAME.into(), slots))
            .into_iter()
            .collect(),
        commitment: Some(level.into()),
        from_slot,
        ..Default::default()
    }
}

/// The server ignores the filters of a request that has a ping, so this leaves the subscription as it is.
pub(super) fn ping() -> SubscribeRequest {
    SubscribeRequest { ping: Some(SubscribeRequestPing { id: 1 }), ..Default::default() }
}
