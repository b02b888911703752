//! The name of the error that a transaction failed with.

use crate::{Decoder, ExtractionBundle};

/// In characters. A program can log anything.
const LONGEST_NAME: usize = 100;

/// The runtime's own name, else that which Anchor logs, else a decoder's, else the text that the program logged.
pub(crate) fn error_name<'a>(
    bundle: &ExtractionBundle,
    decoders: impl Iterator<Item = &'a dyn Decoder>,
) -> Option<String> {
    let (summary, error) = (&bundle.transaction, bundle.transaction.error.as_ref()?);
    let Some(code) = error.custom_code() else { return Some(error.kind().into()) };
    let failed = bundle.calls().find(|call| Some(call.path()) == summary.failed_path.as_ref());

    let by_anchor = || {
        let lines =
            bundle.logs.iter().rev().filter_map(|log| log.text.strip_prefix("Program log: AnchorError"));
        let suffix = format!(". Error Number: {code}.");
        lines
            .filter_map(|line| line.split_once("Error Code: ")?.1.split_once(&suffix))
            .map(|(name, _)| name)
            .next()
    };
    // Each program numbers its own errors, and without whole logs the code may be that of a call further down.
    let failed = failed.filter(|call| summary.logs_complete || call.descendants().next().is_none());
    let by_decoder = || {
        let program = failed?.program_id();
        let mut own = Vec::from_iter(decoders.filter(|decoder| decoder.programs().contains(program)));
        own.sort_by_key(|decoder| decoder.is_fallback());
        own.into_iter().find_map(|decoder| decoder.error_name(code))
    };
    let in_words = || failed?.logs().filter_map(|log| log.text.strip_prefix("Program log: Error: ")).last();
    let name = by_anchor().or_else(by_decoder).or_else(in_words)?;
    Some(name.chars().take(LONGEST_NAME).collect())
}
