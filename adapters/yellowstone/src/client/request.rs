//! What the client sends.

use kb_sol_engine::Commitment;
use kb_sol_engine::internal::Keep;
use yellowstone_grpc_proto::prelude::{
    CommitmentLevel, SubscribeRequest, SubscribeRequestFilterBlocksMeta, SubscribeRequestFilterTransactions,
    SubscribeRequestPing,
};

const FILTER_NAME: &str = "kb-sol";

pub(super) fn subscription(keep: &Keep, commitment: Commitment) -> SubscribeRequest {
    // A flag that is set selects one kind, so `failed` is left out to get both.
    let transactions = SubscribeRequestFilterTransactions {
        vote: (!keep.votes).then_some(false),
        account_include: keep.any_of_keys().iter().map(ToString::to_string).collect(),
        ..Default::default()
    };
    let level = if commitment == Commitment::Finalized {
        CommitmentLevel::Finalized
    } else {
        CommitmentLevel::Confirmed
    };
    SubscribeRequest {
        transactions: [(FILTER_NAME.into(), transactions)].into(),
        blocks_meta: [(FILTER_NAME.into(), SubscribeRequestFilterBlocksMeta {})].into(),
        commitment: Some(level.into()),
        ..Default::default()
    }
}

/// The server ignores the filters of a request that has a ping, so this leaves the subscription as it is.
pub(super) fn ping() -> SubscribeRequest {
    SubscribeRequest { ping: Some(SubscribeRequestPing { id: 1 }), ..Default::default() }
}
