//! The calls as a tree, each with its arguments, and with its logs in their place among its callees.

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::{EventRow, Instruction, InstructionPath, LogKind, Outcome, Pubkey};
use kb_sol_views::text::escaped;
use kb_sol_views::{CallTree, Step, TransactionReport};
use maud::{Markup, html};
use serde_json::Value;

use super::parts::{self, badge, number};

/// In characters. The JSON has all of it.
const LONGEST_VALUE: usize = 600;
const MOST_ITEMS: usize = 64;

pub(super) fn show(report: &TransactionReport) -> Markup {
    let bundle = &report.graph.bundle;
    let mut unlinked = bundle.logs.iter().filter(|log| log.instruction_path.is_none()).peekable();
    html! {
        div.tree {
            @if bundle.transaction.logs_match_calls == Some(false) {
                p.notice { "The logs do not match the recorded inner instructions." }
            }
            @if bundle.instructions.is_empty() { p.empty { "It has no instructions." } }
            (under(&CallTree::new(bundle, &report.events), report, None))
            @if unlinked.peek().is_some() {
                h3 { "Log lines that belong to no call for certain" }
                @for log in unlinked { p.log { (escaped(&log.text)) } }
            }
        }
    }
}

fn under(tree: &CallTree<'_>, report: &TransactionReport, parent: Option<&InstructionPath>) -> Markup {
    html! {
        @for step in tree.under(parent) {
            @match step {
                Step::Log(log) => p.log.down[log.kind == LogKind::Failed] { (escaped(CallTree::text_of(log))) },
                Step::Call(one) => (call(tree, report, one)),
            }
        }
    }
}

fn call(tree: &CallTree<'_>, report: &TransactionReport, call: &Instruction) -> Markup {
    let (bundle, events) = (&report.graph.bundle, tree.events(&call.path));
    let is_the_cause = bundle.transaction.failed_path.as_ref() == Some(&call.path);
    let accounts = bundle.accounts_of(call);
    let has = |part: &str| {
        events.first().and_then(|event| event.payload.get(part)).is_some_and(|part| size(part) > 0)
    };
    let has_fields = events.first().is_some_and(|event| event.has_fields);
    html! {
        details.call.failing[is_the_cause].skipped[call.outcome == Outcome::NotExecuted] id={ "call-" (call.path) } open {
            summary {
                span.index { (call.path) }
                (parts::program(&call.program_id))
                @if let Some(event) = events.first() { b { (escaped(&event.name)) } } @else { span.dim { "not decoded" } }
                @match call.outcome {
                    Outcome::Succeeded => {},
                    Outcome::Failed => (badge("bad", if is_the_cause { "failed here" } else { "failed" })),
                    Outcome::NotExecuted => (badge("", "not executed")),
                    _ => (badge("doubt", "outcome unknown")),
                }
                @if call.stack_height.is_none() { (badge("doubt", "depth unknown")) }
                @if let Some(units) = call.compute_units { span.units { (number(units)) " CU" } }
            }
            div {
                @for one in events { (event(one)) }
                @if !has("accounts") && !call.account_indexes.is_empty() {
                    (folded("accounts", call.account_indexes.len(), html! { @for key in accounts { span.field { (parts::address(&key.pubkey)) } } }))
                }
                @if !has_fields && !call.data.is_empty() { (bytes("data", &call.data)) }
                (under(tree, report, Some(&call.path)))
                @if let Some(data) = &call.return_data { (bytes("returned", data)) }
            }
        }
    }
}

fn bytes(label: &str, data: &[u8]) -> Markup {
    html! { div.fields { span.field { span.dim { (label) " (base64)" } " " (value(&BASE64_STANDARD.encode(data).into())) } } }
}

fn folded(label: &str, count: usize, content: Markup) -> Markup {
    html! { details.folded { summary { (escaped(label)) " (" (count) ")" } div.fields { (content) } } }
}

/// A call's arguments stand open. Its accounts, and the events that it emitted, are a click away.
fn event(event: &EventRow) -> Markup {
    let Value::Object(parts) = &event.payload else {
        return html! { div.fields { (value(&event.payload)) } };
    };
    let (open, others): (Vec<_>, Vec<_>) = parts
        .iter()
        .filter(|(_, part)| size(part) > 0)
        .partition(|(label, _)| event.event_index == 0 && *label == "args");
    html! {
        @for (_, part) in open { div.fields { (members(part)) } }
        @for (label, part) in others {
            @let label = if event.event_index == 0 { label.replace('_', " ") } else { format!("{} {label}", event.name) };
            (folded(&label, size(part), members(part)))
        }
    }
}

fn size(part: &Value) -> usize {
    part.as_object().map(|fields| fields.len()).or(part.as_array().map(Vec::len)).unwrap_or(1)
}

fn members(part: &Value) -> Markup {
    html! {
        @match part {
            Value::Object(fields) => @for (name, field) in fields { span.field { span.dim { (escaped(name)) } " " (value(field)) } },
            Value::Array(items) => {
                @for item in items.iter().take(MOST_ITEMS) { span.field { (value(item)) } }
                @if items.len() > MOST_ITEMS { span.field.dim { (items.len() - MOST_ITEMS) " more" } }
            },
            plain => span.field { (value(plain)) },
        }
    }
}

fn value(value: &Value) -> Markup {
    match value {
        Value::String(text) => match text.parse::<Pubkey>() {
            Ok(address) => parts::address(&address),
            Err(_) => html! { span.value { (parts::claim(text, LONGEST_VALUE)) } },
        },
        Value::Object(_) | Value::Array(_) => html! { span.nested { (members(value)) } },
        plain => html! { span.value { (plain) } },
    }
}
