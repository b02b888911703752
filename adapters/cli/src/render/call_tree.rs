//! The calls as a tree, with each one's logs in their place among its callees.

use std::collections::HashMap;
use std::fmt::{self, Formatter};

use base64::prelude::{BASE64_STANDARD, Engine};
use indicatif::HumanCount;
use kb_sol_engine::{EventRow, ExtractionBundle, Instruction, InstructionPath, Log, LogKind, Outcome};

use super::{BAD, DIM, DOUBTFUL, GOOD, HEADING, NAME, events, names};
use crate::output::escaped;

enum Item<'a> {
    Call(&'a Instruction),
    Log(&'a Log),
    Fields(String),
}

struct Tree<'a> {
    bundle: &'a ExtractionBundle,
    /// What is directly under each call, and under `None` the top level.
    items: HashMap<Option<InstructionPath>, Vec<Item<'a>>>,
    /// What each decoded call is named.
    names: HashMap<&'a InstructionPath, &'a str>,
}

pub(super) fn write(f: &mut Formatter<'_>, bundle: &ExtractionBundle, decoded: &[EventRow]) -> fmt::Result {
    let (mut items, mut names) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for of_call in decoded.chunk_by(|a, b| a.instruction_path == b.instruction_path) {
        // Of a call's several decoders, the one that found the most is shown, and else the last.
        let by_decoder = of_call.chunk_by(|a, b| a.decoder_name == b.decoder_name);
        let shown = by_decoder.max_by_key(|events| events.len()).unwrap_or(of_call);
        names.insert(&shown[0].instruction_path, &*shown[0].name);
        let lines = shown.iter().flat_map(|event| events::lines(event, bundle)).map(Item::Fields);
        items.insert(Some(shown[0].instruction_path.clone()), lines.collect());
    }
    let mut calls = bundle.instructions.iter().peekable();
    let mut last_failure = None;
    for log in &bundle.logs {
        let Some(path) = &log.instruction_path else { continue };
        while let Some(call) = calls.next_if(|call| call.path <= *path) {
            items.entry(call.path.parent()).or_default().push(Item::Call(call));
        }
        // Each caller repeats its callee's failure, and the call's own line says what the other frame lines say.
        let is_repeat =
            log.kind == LogKind::Failed && last_failure.replace(failure(log)) == Some(failure(log));
        if !is_repeat
            && !matches!(log.kind, LogKind::Invoke | LogKind::Success | LogKind::Consumed | LogKind::Return)
        {
            items.entry(Some(path.clone())).or_default().push(Item::Log(log));
        }
    }
    for call in calls {
        items.entry(call.path.parent()).or_default().push(Item::Call(call));
    }

    writeln!(f, "\n{HEADING}Calls{HEADING:#}")?;
    Tree { bundle, items, names }.write_under(f, None, "")?;

    let mut unlinked = bundle.logs.iter().filter(|log| log.instruction_path.is_none()).peekable();
    if unlinked.peek().is_some() {
        writeln!(f, "\n{HEADING}Log lines that belong to no call for certain{HEADING:#}")?;
    }
    unlinked.try_for_each(|log| writeln!(f, "  {}", escaped(&log.text)))
}

impl Tree<'_> {
    fn write_under(
        &self,
        f: &mut Formatter<'_>,
        parent: Option<InstructionPath>,
        indent: &str,
    ) -> fmt::Result {
        let items = self.items.get(&parent).map_or(&[][..], Vec::as_slice);
        let last_call = items.iter().rposition(|item| matches!(item, Item::Call(_)));
        for (position, item) in items.iter().enumerate() {
            let rail = if Some(position) < last_call { "│  " } else { "   " };
            match item {
                Item::Log(log) => writeln!(f, "{DIM}{indent}{rail}{DIM:#}{}", log_text(log))?,
                Item::Fields(line) => writeln!(f, "{DIM}{indent}{rail}{DIM:#}{line}")?,
                Item::Call(call) => {
                    write!(
                        f,
                        "{DIM}{indent}{}{DIM:#}",
                        if Some(position) == last_call { "└─ " } else { "├─ " }
                    )?;
                    self.write_call(f, call)?;
                    self.write_under(f, Some(call.path.clone()), &format!("{indent}{rail}"))?;
                }
            }
        }
        Ok(())
    }

    fn write_call(&self, f: &mut Formatter<'_>, call: &Instruction) -> fmt::Result {
        let (style, outcome) = match call.outcome {
            Outcome::Succeeded => (GOOD, "✓"),
            Outcome::Failed => (BAD, "✗ failed"),
            Outcome::NotExecuted => (DIM, "· not executed"),
            _ => (DOUBTFUL, "? outcome unknown"),
        };
        write!(f, "{} {NAME}{}{NAME:#}", call.path, names::or_address(&call.program_id))?;
        if let Some(name) = self.names.get(&call.path) {
            write!(f, " {HEADING}{}{HEADING:#}", escaped(name))?;
        }
        write!(f, " {style}{outcome}{style:#}")?;
        if let Some(units) = call.compute_units {
            write!(f, " {DIM}{} CU{DIM:#}", HumanCount(units))?;
        }
        if let Some(data) = &call.return_data {
            write!(f, " {DIM}returned {}{DIM:#}", BASE64_STANDARD.encode(data))?;
        }
        if call.stack_height.is_none() {
            write!(f, " {DOUBTFUL}depth unknown{DOUBTFUL:#}")?;
        }
        if self.bundle.transaction.failed_path.as_ref() == Some(&call.path) {
            write!(f, " {BAD}◀ the transaction failed here{BAD:#}")?;
        }
        writeln!(f)
    }
}

fn log_text(log: &Log) -> String {
    let text = escaped(&log.text);
    match log.kind {
        LogKind::Failed => format!("{BAD}{}{BAD:#}", escaped(failure(log))),
        _ => format!(
            "{DIM}{}{DIM:#}",
            text.strip_prefix("Program ").filter(|_| log.kind != LogKind::Other).unwrap_or(&text)
        ),
    }
}

/// A `failed` line without its program.
fn failure(log: &Log) -> &str {
    log.text.splitn(3, ' ').last().unwrap_or_default()
}
