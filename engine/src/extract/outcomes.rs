//! Decides how far each call ran. The transaction's error outranks the logs.

use std::cmp::Ordering;

use super::bundle::Outcome;
use super::calls::{Call, FrameState};
use super::logs::Trace;
use crate::canonical::model::Meta;
use crate::{DocumentError, ErrorCode};

/// Errors that the runtime raises once every instruction has run.
const AFTER_EXECUTION: [&str; 3] =
    ["InsufficientFundsForRent", "InvalidRentPayingAccount", "UnbalancedTransaction"];

/// Errors that it raises while loading accounts, before any has.
const BEFORE_EXECUTION: [&str; 7] = [
    "AccountNotFound",
    "InsufficientFundsForFee",
    "InvalidAccountForFee",
    "InvalidLoadedAccountsDataSizeLimit",
    "InvalidProgramForExecution",
    "MaxLoadedAccountsDataSizeExceeded",
    "ProgramAccountNotFound",
];

pub(super) fn decide(
    calls: &[Call<'_>],
    meta: Option<&Meta>,
    trace: &Trace,
) -> Result<Vec<Outcome>, DocumentError> {
    let all = |outcome| Ok(vec![outcome; calls.len()]);
    let Some(meta) = meta else { return all(Outcome::Unknown) };
    let Some(error) = &meta.error else { return all(Outcome::Succeeded) };
    match error.instruction_index() {
        Some(failed) => around_failure(calls, failed, trace),
        None if AFTER_EXECUTION.contains(&error.kind()) => all(Outcome::Succeeded),
        None if BEFORE_EXECUTION.contains(&error.kind()) && trace.is_empty() => all(Outcome::NotExecuted),
        None => Ok(calls.iter().map(|call| as_logged(call).unwrap_or(Outcome::Unknown)).collect()),
    }
}

fn around_failure(calls: &[Call<'_>], failed: usize, trace: &Trace) -> Result<Vec<Outcome>, DocumentError> {
    let Some(last) = calls.iter().rposition(|call| call.top_level == failed) else {
        let message = format!("it blames instruction {failed}, which does not exist");
        return Err(DocumentError::new(ErrorCode::IndexOutOfRange, "meta.error", message));
    };
    let outcome = |(index, call): (usize, &Call<'_>)| match call.top_level.cmp(&failed) {
        Ordering::Less => Outcome::Succeeded,
        Ordering::Greater => Outcome::NotExecuted,
        Ordering::Equal if call.is_top_level() => Outcome::Failed,
        Ordering::Equal => as_logged(call).unwrap_or_else(|| {
            // A call that is too deep, or not to a program, is listed but fails before its invoke line.
            let was_refused = index == last && calls[index - 1].frame.state != FrameState::NotLogged;
            let was_cut_short = call.frame.state == FrameState::Open;
            if trace.is_whole && (was_cut_short || was_refused) { Outcome::Failed } else { Outcome::Unknown }
        }),
    };
    Ok(calls.iter().enumerate().map(outcome).collect())
}

fn as_logged(call: &Call<'_>) -> Option<Outcome> {
    match call.frame.state {
        FrameState::Succeeded => Some(Outcome::Succeeded),
        FrameState::Failed => Some(Outcome::Failed),
        FrameState::NotLogged | FrameState::Open => None,
    }
}
