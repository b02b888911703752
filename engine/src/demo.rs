//! The made-up transactions of `kb-sol demo`, and the rule that keeps them apart from all others.
//!
//! They are a cluster of their own. Each is known by its blockhash, which is signed and survives an export.

use crate::acquisition::{AcquisitionOptions, Span, SpanState, Target};
use crate::read::Wallet;
use crate::sources::TransactionFilter;
use crate::store::coverage::{PRUNED_THROUGH, Progress};
use crate::store::settings::{self, GENESIS_HASH};
use crate::store::tables::{ObservationRow, RawRow};
use crate::store::{self, Lock, Query, Result, Session, Storage};
use crate::{Commitment, IngestOptions, Input, Pipeline, Pubkey, Report, StoreError, StoreErrorKind};

/// The recent blockhash of every made-up transaction. No cluster has it, and so none would run them.
pub const BLOCKHASH: &str = "MadeUpByKbSo1Demo11111111111111111111111111";
/// What a store that holds them has in place of a genesis hash.
pub const CLUSTER: &str = "demo";

const BLOCKHASH_KEY: Pubkey = Pubkey::constant(BLOCKHASH);

/// Stores the whole made-up history, with its rows and candles. It refuses a store that has any other data.
pub fn fill(storage: &dyn Storage, pipeline: &Pipeline, history: &[Input]) -> Result<Report> {
    store::write(storage, claim)?;
    pipeline.register(storage)?;
    let last_slot = history.iter().flatten().map(|seen| seen.transaction.document().slot).max();
    let scope =
        AcquisitionOptions::new(TransactionFilter::default(), Commitment::Finalized).scope(Target::Blocks);
    let spans = [Span::new(0..=last_slot.unwrap_or(0), SpanState::Covered)];
    let progress = Progress { scope: &scope, spans: &spans, is_reset: false };
    let (_, report) =
        pipeline.ingest_with(storage, history, IngestOptions::default(), &[], Some(progress))?;
    while pipeline.refresh(storage)? {}
    Ok(report)
}

/// Refuses a batch that would mix made-up and other input in one store. The session holds the registry's lock.
pub(crate) fn keep_apart(session: &mut dyn Session, batch: &[Input]) -> Result<()> {
    let is_made_up = |input: &Input| {
        input.as_ref().is_ok_and(|seen| seen.transaction.document().message.recent_blockhash == BLOCKHASH_KEY)
    };
    if !batch.iter().any(is_made_up) {
        return if is_claimed(session)? { Err(holds_the_demo()) } else { Ok(()) };
    }
    if !batch.iter().all(is_made_up) {
        return Err(refusal("the input mixes the demo's made-up transactions with others; store them apart"));
    }
    claim(session)
}

pub(crate) fn holds_the_demo() -> StoreError {
    refusal(
        "this database holds the demo's made-up transactions, and takes no others; \
         name another with --database or KB_SOL_DATABASE, or delete it",
    )
}

fn is_claimed(session: &mut dyn Session) -> Result<bool> {
    Ok(settings::get(session, GENESIS_HASH)?.is_some_and(|cluster| cluster == CLUSTER))
}

fn claim(session: &mut dyn Session) -> Result<()> {
    if is_claimed(session)? {
        return Ok(());
    }
    // This waits for every batch under way, and later ones see the claim.
    session.lock(Lock::Registry, false)?;
    let mut is_used = settings::get(session, PRUNED_THROUGH)?.is_some();
    for rows in [Query::of::<RawRow>(), Query::of::<ObservationRow>(), Query::of::<Wallet>()] {
        is_used |= session.exists(rows)?;
    }
    if !is_used {
        settings::set_if_absent(session, GENESIS_HASH, CLUSTER)?;
    }
    if is_claimed(session)? {
        return Ok(());
    }
    Err(refusal(
        "this database has other data, and the demo's made-up transactions must not mix with it; \
         name a new one, as in --database demo.db",
    ))
}

fn refusal(message: &str) -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, message)
}
