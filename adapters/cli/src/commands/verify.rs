//! `verify`.

use anyhow::Result;
use ed25519_dalek::{Verifier, VerifyingKey};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{AuditStore, Finding, Pager, verify};
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter, Pubkey, Signature, StoreError, run_core_extraction,
};
use serde::Serialize;

use super::tally;
use crate::args::{Global, Verify};
use crate::{Exit, output};

#[derive(Serialize)]
struct Problem {
    signature: Signature,
    code: String,
    message: String,
    repaired: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    checked: u64,
    off: u64,
    repaired: u64,
    problems: Vec<Problem>,
}

pub(super) fn run(global: &Global, args: &Verify) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    if args.repair {
        store.migrate()?;
    }
    let (mut pager, mut summary) = (Pager::new(args.selection.filter()), Summary::default());
    let progress = output::progress("verifying");
    while let Some(batch) = pager.next(&store)? {
        let signatures: Vec<_> = batch.iter().map(|raw| raw.signature).collect();
        let found = findings(&store, &signatures)?;
        let repaired = if args.repair { repair(&store, &found)? } else { Vec::new() };
        for (signature, Finding { diagnostic, is_repairable }) in found {
            let repaired = repaired.contains(&signature);
            *if repaired { &mut summary.repaired } else { &mut summary.off } += 1;
            let problem = Problem { signature, code: diagnostic.code, message: diagnostic.message, repaired };
            if global.json {
                summary.problems.push(problem);
                continue;
            }
            let end = match (repaired, is_repairable && !args.repair) {
                (true, _) => "; repaired",
                (false, true) => "; --repair extracts it again",
                (false, false) => "",
            };
            let line = format_args!("{signature}: {} ({}){end}", problem.message, problem.code);
            output::result(false, &(), output::escaped(line))?;
        }
        summary.checked += batch.len() as u64;
        progress.inc(batch.len() as u64);
    }
    drop(progress);

    let sound = summary.checked - summary.off - summary.repaired;
    let text = tally(&[(sound, "sound"), (summary.repaired, "repaired"), (summary.off, "off")]);
    output::result(global.json, &summary, format_args!("Verification: {text}."))?;
    Ok(Exit::after(summary.off))
}

fn findings(store: &Store<'_>, signatures: &[Signature]) -> Result<Vec<(Signature, Finding)>, StoreError> {
    let audits = store.audit(signatures)?;
    Ok(audits
        .iter()
        .filter_map(|audit| Some((audit.state.raw.signature, verify(audit, is_signed)?)))
        .collect())
}

/// Gives the signatures that are sound afterwards.
fn repair(store: &Store<'_>, found: &[(Signature, Finding)]) -> Result<Vec<Signature>, StoreError> {
    let mut signatures: Vec<_> =
        found.iter().filter(|(_, finding)| finding.is_repairable).map(|(name, _)| *name).collect();
    let mut attempt = Attempt::default();
    attempt.force = true;
    let report = run_core_extraction(
        store,
        CoreExtractionSelectionFilter::of_signatures(signatures.clone()),
        attempt,
    )?;
    let still_off = findings(store, &signatures)?;
    let failed: Vec<_> =
        still_off.iter().map(|(name, _)| name).chain(report.failures.iter().map(|(name, _)| name)).collect();
    signatures.retain(|signature| !failed.contains(&signature));
    Ok(signatures)
}

fn is_signed(key: &Pubkey, signature: &Signature, message: &[u8]) -> bool {
    VerifyingKey::from_bytes(key.as_bytes())
        .is_ok_and(|key| key.verify(message, &signature.as_bytes().into()).is_ok())
}
