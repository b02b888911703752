//! Programs, their instructions, and what is not decoded.

use std::sync::Arc;

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::{self, ProgramFilter, RankedProgram};
use kb_sol_views::text::escaped;
use kb_sol_views::{DISCRIMINATORS_OF_ONE, names};
use maud::{Markup, html};

use super::layout::Page;
use super::lists::List;
use super::parts::{self, advice, facts, heading, number};
use super::table::Heading::{Figure, Text};
use super::table::{card, table};
use crate::parameters::{Arguments, Kind, Parameter, segment};
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

const PROGRAMS_ON_A_PAGE: usize = 50;
const PAGE: Parameter = Parameter::new("page", Kind::Count { default: 1, most: 200 }, "Which page");
const UNDECODED: Parameter =
    Parameter::new("undecoded", Kind::Flag, "Rank by the instructions that are not decoded");

fn ranked(store: &Snapshot<'_>, filter: ProgramFilter) -> Result<Arc<Vec<RankedProgram>>> {
    store.summary(format!("{filter:?}"), || Ok(read::programs(store, filter)?))
}

fn undecoded(all: u64, decoded: u64) -> Markup {
    let left = all.saturating_sub(decoded);
    html! { span.doubtful[left > 0].dim[left == 0] { (number(left)) } }
}

pub(super) fn page(store: &Snapshot<'_>, id: &str) -> Result<Page> {
    let id: Pubkey = segment("program", id)?;
    let mut filter = ProgramFilter::default();
    (filter.program_id, filter.discriminators) = (Some(id), DISCRIMINATORS_OF_ONE);
    let (found, transactions) = (ranked(store, filter)?, List::with_key(store, id)?);
    if found.is_empty() && transactions.rows.is_empty() {
        return Err(Failure::not_found(format_args!(
            "no stored transaction calls this program; `kb-sol backfill --address {id}` fetches some"
        )));
    }
    let usage = found.first().map(|program| &program.usage);
    let parts = found.first().map_or(&[][..], |program| &program.discriminators);
    let rows = parts.iter().map(|part| {
        vec![
            part.name.as_ref().map_or_else(|| parts::badge("doubt", "unknown"), |name| html! { b { (escaped(name)) } }),
            html! { span.key { @if part.discriminator.is_empty() { "no data" } @else { (escaped(&part.discriminator)) } } },
            number(part.instruction_count),
            undecoded(part.instruction_count, part.decoded_count),
            parts::slot(part.last_slot),
            parts::signature(&part.sample_signature),
        ]
    });
    let headings = [
        Text("Name"),
        Text("Discriminator"),
        Figure("Calls"),
        Figure("Not decoded"),
        Text("Last slot"),
        Text("Example"),
    ];
    let instructions = html! {
        (table(&headings, rows, "Its calls are counted once `kb-sol decode` has run."))
        @if usage.is_some_and(|usage| usage.decoded_count < usage.instruction_count) {
            p.note { (advice(&format!("With its Anchor IDL, `kb-sol decode --idl FILE --idl-program {id}` decodes more."))) }
        }
    };
    let cut =
        html! { @if parts.len() == DISCRIMINATORS_OF_ONE { "the " (DISCRIMINATORS_OF_ONE) " most used" } };
    let name = names::of(&id).or(usage.and_then(|usage| usage.candidate_surface.as_deref()));
    let name = name.map_or_else(|| parts::ends(id.as_str()), escaped);
    let body = html! {
        (heading("Program", html! { (name) }, html! { p { (parts::whole("program", id.as_str())) } }))
        div #usage data-live {
            (facts([
                ("Calls", usage.map(|usage| number(usage.instruction_count))),
                ("Not decoded", usage.map(|usage| undecoded(usage.instruction_count, usage.decoded_count))),
                ("First slot", usage.map(|usage| parts::slot(usage.first_slot))),
                ("Last slot", usage.map(|usage| parts::slot(usage.last_slot))),
            ]))
        }
        (card("instructions", "Instructions", cut, instructions))
        (transactions.entries(store, "/transactions", "Transactions")?)
    };
    Ok(Page::new(format!("Program {name}"), body))
}

pub(super) fn ranking(store: &Snapshot<'_>, query: &str) -> Result<Page> {
    let arguments = Arguments::parse(query, &[UNDECODED, PAGE])?;
    let (page, mut filter) = (arguments.count(PAGE)? as usize, ProgramFilter::default());
    (filter.only_undecoded, filter.programs, filter.discriminators) =
        (arguments.flag(UNDECODED)?, page * PROGRAMS_ON_A_PAGE + 1, 0);
    let all = ranked(store, filter)?;
    let page = page.min(all.len().div_ceil(PROGRAMS_ON_A_PAGE)).max(1);
    let rows = all.chunks(PROGRAMS_ON_A_PAGE).nth(page - 1).unwrap_or_default().iter().map(|RankedProgram { usage, .. }| {
        let surface = usage.candidate_surface.as_ref().filter(|_| names::of(&usage.program_id).is_none());
        vec![
            html! { (parts::program(&usage.program_id)) @if let Some(surface) = surface { " " span.dim { (escaped(surface)) } } },
            number(usage.instruction_count),
            undecoded(usage.instruction_count, usage.decoded_count),
            parts::slot(usage.last_slot),
        ]
    });
    let link = |page: usize| arguments.clone().with(PAGE.name, page).url("/programs");
    let content = html! {
        (table(&[Text("Program"), Figure("Calls"), Figure("Not decoded"), Text("Last slot")], rows, "No programs here. `kb-sol decode` counts the calls of stored transactions."))
        @if page > 1 || all.len() == filter.programs {
            nav.pager aria-label="Pages of programs" {
                @if page > 1 { a href=(link(page - 1)) { "← More used" } }
                @if all.len() == filter.programs { a rel="next" href=(link(page + 1)) { "Less used →" } }
            }
        }
    };
    let body = html! {
        header.subject {
            h1 { "Programs" }
            nav.tabs aria-label="Ranking" {
                a href="/programs" aria-current=[(!filter.only_undecoded).then_some("page")] { "By calls" }
                a href="/programs?undecoded=true" aria-current=[filter.only_undecoded.then_some("page")] { "By what is not decoded" }
            }
        }
        (card("programs", "Most used", parts::live(None), content))
    };
    Ok(Page::new("Programs", body))
}
