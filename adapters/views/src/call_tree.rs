//! The calls as a tree, with each one's logs in their place among its callees.

use std::collections::HashMap;

use kb_sol_engine::{EventRow, ExtractionBundle, Instruction, InstructionPath, Log, LogKind};

/// What a call did.
#[derive(Debug, Clone, Copy)]
pub enum Step<'a> {
    /// It called a program.
    Call(&'a Instruction),
    /// It logged a line that says more than the tree does.
    Log(&'a Log),
}

/// A transaction's calls, logs and events.
#[derive(Debug)]
pub struct CallTree<'a> {
    steps: HashMap<Option<InstructionPath>, Vec<Step<'a>>>,
    events: HashMap<&'a InstructionPath, &'a [EventRow]>,
}

impl<'a> CallTree<'a> {
    /// `decoded` is in call order.
    pub fn new(bundle: &'a ExtractionBundle, decoded: &'a [EventRow]) -> Self {
        let events = decoded.chunk_by(|a, b| a.instruction_path == b.instruction_path).map(|of_call| {
            let by_decoder = of_call.chunk_by(|a, b| a.decoder_name == b.decoder_name);
            (&of_call[0].instruction_path, by_decoder.max_by_key(|events| events.len()).unwrap_or(of_call))
        });
        let (mut steps, mut calls) = (HashMap::<_, Vec<_>>::new(), bundle.instructions.iter().peekable());
        let mut last_failure = None;
        for log in &bundle.logs {
            let Some(path) = &log.instruction_path else { continue };
            while let Some(call) = calls.next_if(|call| call.path <= *path) {
                steps.entry(call.path.parent()).or_default().push(Step::Call(call));
            }
            // Each caller repeats its callee's failure, and the call itself says what the other frame lines say.
            let text = Self::text_of(log);
            let is_repeat = log.kind == LogKind::Failed && last_failure.replace(text) == Some(text);
            if !is_repeat
                && !matches!(
                    log.kind,
                    LogKind::Invoke | LogKind::Success | LogKind::Consumed | LogKind::Return
                )
            {
                steps.entry(Some(path.clone())).or_default().push(Step::Log(log));
            }
        }
        for call in calls {
            steps.entry(call.path.parent()).or_default().push(Step::Call(call));
        }
        Self { steps, events: events.collect() }
    }

    /// What is directly under a call, or with `None` the top level.
    pub fn under(&self, parent: Option<&InstructionPath>) -> &[Step<'a>] {
        self.steps.get(&parent.cloned()).map_or(&[], Vec::as_slice)
    }

    /// A call's events. Of several decoders, they are of the one that found the most, and else of the last.
    pub fn events(&self, call: &InstructionPath) -> &'a [EventRow] {
        self.events.get(call).copied().unwrap_or_default()
    }

    /// A line without the part that its place in the tree says.
    pub fn text_of(log: &Log) -> &str {
        match log.kind {
            LogKind::Failed => log.text.splitn(3, ' ').last().unwrap_or_default(),
            LogKind::Other => &log.text,
            _ => log.text.strip_prefix("Program ").unwrap_or(&log.text),
        }
    }
}
