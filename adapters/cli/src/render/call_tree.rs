//! Draws the call tree.

use std::fmt::{self, Formatter};

use base64::prelude::{BASE64_STANDARD, Engine};
use indicatif::HumanCount;
use kb_sol_engine::{EventRow, ExtractionBundle, Instruction, InstructionPath, LogKind, Outcome};
use kb_sol_views::text::escaped;
use kb_sol_views::{CallTree, Step, names};

use super::{BAD, DIM, DOUBTFUL, GOOD, HEADING, NAME, events};

struct Tree<'a> {
    bundle: &'a ExtractionBundle,
    calls: CallTree<'a>,
}

pub(super) fn write(f: &mut Formatter<'_>, bundle: &ExtractionBundle, decoded: &[EventRow]) -> fmt::Result {
    writeln!(f, "\n{HEADING}Calls{HEADING:#}")?;
    Tree { bundle, calls: CallTree::new(bundle, decoded) }.write_under(f, None, "")?;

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
        parent: Option<&InstructionPath>,
        indent: &str,
    ) -> fmt::Result {
        let steps = self.calls.under(parent);
        let last_call = steps.iter().rposition(|step| matches!(step, Step::Call(_)));
        let rail = |continues: bool| if continues { "│  " } else { "   " };
        let decoded = parent.into_iter().flat_map(|call| self.calls.events(call));
        for line in decoded.flat_map(|event| events::lines(event, self.bundle)) {
            writeln!(f, "{DIM}{indent}{}{DIM:#}{line}", rail(last_call.is_some()))?;
        }
        for (position, step) in steps.iter().enumerate() {
            let rail = rail(Some(position) < last_call);
            match step {
                Step::Log(log) => {
                    let style = if log.kind == LogKind::Failed { BAD } else { DIM };
                    writeln!(
                        f,
                        "{DIM}{indent}{rail}{DIM:#}{style}{}{style:#}",
                        escaped(CallTree::text_of(log))
                    )?;
                }
                Step::Call(call) => {
                    write!(
                        f,
                        "{DIM}{indent}{}{DIM:#}",
                        if Some(position) == last_call { "└─ " } else { "├─ " }
                    )?;
                    self.write_call(f, call)?;
                    self.write_under(f, Some(&call.path), &format!("{indent}{rail}"))?;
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
        if let Some(event) = self.calls.events(&call.path).first() {
            write!(f, " {HEADING}{}{HEADING:#}", escaped(&event.name))?;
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
