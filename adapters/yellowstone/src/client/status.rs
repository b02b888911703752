//! Slot statuses.

use kb_sol_engine::sources::{SlotStatus, Update};
use yellowstone_grpc_proto::prelude::{self as proto, SubscribeUpdateSlot};

use crate::fault::narrow;
use crate::messages::bank;

/// The update for a status that bears on forks. One that cannot be read is dropped, as it holds no transaction.
pub(super) fn read(update: &SubscribeUpdateSlot) -> Option<Update> {
    let status = match proto::SlotStatus::try_from(update.status).ok()? {
        proto::SlotStatus::SlotCreatedBank => SlotStatus::Started,
        proto::SlotStatus::SlotDead => SlotStatus::Dead,
        proto::SlotStatus::SlotFinalized => SlotStatus::Finalized,
        _ => return None,
    };
    let slot = narrow("slot", update.slot).ok()?;
    Some(Update::Slot { slot, status, parent_slot: update.parent, bank: update.bank_id.and_then(bank) })
}
