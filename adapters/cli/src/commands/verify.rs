//! `verify`.

use anyhow::Result;
use ed25519_dalek::{Verifier, VerifyingKey};
use kb_sol_diesel::Store;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, Finding, Pager, Pipeline, Pubkey, Signature, Stage, verify,
};
use serde::Serialize;

use super::{stages, tally};
use crate::args::{Global, Verify};
use crate::{Exit, output};

#[derive(Serialize)]
struct Problem {
    signature: String,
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
    let mut repairer = None;
    if args.repair {
        store.migrate()?;
        repairer = Some(stages::pipeline(&store, Some(Stage::CoreExtraction))?);
    }
    let (mut summary, progress, mut result) = (Summary::default(), output::progress("verifying"), Ok(()));
    verify(&store, &args.selection.filter(), is_signed, &mut |checked, found| {
        summary.checked += checked;
        progress.inc(checked);
        let repaired = repairer.as_ref().map(|pipeline| repair(&store, pipeline, &found)).transpose();
        result = repaired.and_then(|repaired| summary.add(found, repaired.as_deref(), global.json));
        result.is_ok()
    })?;
    result?;
    repairer.map_or(Ok(()), |pipeline| stages::refresh(&store, &pipeline))?;
    drop(progress);

    let sound = summary.checked - summary.off - summary.repaired;
    let text = tally(&[(sound, "sound"), (summary.repaired, "repaired"), (summary.off, "off")]);
    output::result(global.json, &summary, format_args!("Verification: {text}."))?;
    Ok(Exit::after(summary.off))
}

impl Summary {
    /// Without `--json` the findings are printed at once. `repairs` is `None` if none was asked for.
    fn add(&mut self, found: Vec<Finding>, repairs: Option<&[Signature]>, as_json: bool) -> Result<()> {
        for Finding { signature, diagnostic, is_repairable, .. } in found {
            let repaired = repairs.unwrap_or_default().iter().any(|sound| sound.as_str() == signature);
            *if repaired { &mut self.repaired } else { &mut self.off } += 1;
            let (code, message) = (diagnostic.code, diagnostic.message);
            if as_json {
                self.problems.push(Problem { signature, code, message, repaired });
                continue;
            }
            let end = match (repaired, is_repairable && repairs.is_none()) {
                (true, _) => "; repaired",
                (false, true) => "; --repair extracts it again",
                (false, false) => "",
            };
            output::result(
                false,
                &(),
                output::escaped(format_args!("{signature}: {message} ({code}){end}")),
            )?;
        }
        Ok(())
    }
}

/// Gives the signatures that are sound afterwards.
fn repair(store: &Store<'_>, pipeline: &Pipeline, found: &[Finding]) -> Result<Vec<Signature>> {
    let repairable = found.iter().filter(|finding| finding.is_repairable);
    let mut signatures: Vec<Signature> =
        repairable.filter_map(|finding| finding.signature.parse().ok()).collect();
    let filter = CoreExtractionSelectionFilter::of_signatures(signatures.clone());
    let mut pager = Pager::new(filter.clone());
    while let Some(batch) = pager.next_batch(store)? {
        let failures = pipeline.extract_batch(store, &batch, true)?.extraction.failures;
        signatures.retain(|signature| failures.iter().all(|(failed, _)| failed != signature));
    }
    verify(store, &filter, is_signed, &mut |_, still_off| {
        signatures
            .retain(|signature| still_off.iter().all(|finding| finding.signature != signature.as_str()));
        true
    })?;
    Ok(signatures)
}

fn is_signed(key: &Pubkey, signature: &Signature, message: &[u8]) -> bool {
    VerifyingKey::from_bytes(key.as_bytes())
        .is_ok_and(|key| key.verify(message, &signature.as_bytes().into()).is_ok())
}
