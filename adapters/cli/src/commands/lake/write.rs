//! `lake write`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar};
use kb_sol_diesel::Store;
use kb_sol_engine::sources::Update;
use kb_sol_engine::{Input, read};
use kb_sol_lake::{Notice, Options, Slots, Summary, Writer};
use kb_sol_rpc::ReadOptions;
use serde::Serialize;

use super::from_node::FromNode;
use super::{from_store, status};
use crate::args::{Global, LakeWrite, given};
use crate::commands::tally;
use crate::idls::IdlSet;
use crate::output::{self, Problems};
use crate::{Exit, inputs, interrupt};

enum Origin {
    Files(Vec<PathBuf>),
    Node(FromNode),
    Store(Store<'static>),
}

/// A writer, and the count of what never reached it.
pub(super) struct Sink {
    pub(super) writer: Writer,
    problems: Arc<Problems>,
    progress: ProgressBar,
    rejected: u64,
    unobtained: u64,
}

#[derive(Serialize)]
struct Counts {
    #[serde(flatten)]
    written: Summary,
    rejected: u64,
    /// Files that could not be opened, and documents that the store no longer has.
    unobtained: u64,
    /// The slots that a node was asked for, and that the lake still lacks.
    gaps: Slots,
}

pub(super) fn run(global: &Global, args: &LakeWrite) -> Result<Exit> {
    let cancel = interrupt::install()?;
    let mut idls = IdlSet::read(&args.idls)?;
    // Whatever is wrong with the input is found before a lake is created.
    let origin = if !args.paths.is_empty() {
        Origin::Files(inputs::files(&args.paths, &inputs::EXTENSIONS)?)
    } else if !args.from_store && given(&args.node.rpc).is_some() {
        Origin::Node(FromNode::connect(&args.node, cancel)?)
    } else {
        let store = Store::open_existing(&global.database)?;
        idls = idls.with_kept(read::idls(&store)?);
        Origin::Store(store)
    };
    // A lake that began without an IDL would hold other rows than were asked for.
    anyhow::ensure!(idls.refused == 0, "an IDL was refused, so nothing was written");

    let (options, pipeline) =
        (options(args), kb_sol_decoders::pipeline().with_decoders(idls.into_idl_decoders()));
    let problems = Arc::new(Problems::new("the summary counts them"));
    let shared = problems.clone();
    let writer = Writer::open(&args.to, pipeline, options.clone(), move |notice| report(&shared, &notice))?;
    let mut sink =
        Sink { writer, problems, progress: output::progress("writing"), rejected: 0, unobtained: 0 };
    let read = match origin {
        Origin::Files(paths) => from_files(&mut sink, &paths, args.slot).map(|()| Slots::default()),
        Origin::Store(store) => from_store::copy(&mut sink, &store, &options).map(|()| Slots::default()),
        Origin::Node(node) => node.copy(&mut sink, args, &options),
    };
    // What was read before an error is kept.
    let finished = sink.writer.finish();
    let (asked, written) = (read?, finished?);

    let mut gaps = asked;
    let first = gaps.ranges().next().map(|slots| *slots.start());
    if let Some(first) = first {
        gaps = gaps
            .without(&kb_sol_lake::status(&args.to, first..=*options.slots.end())?.covered(&options.filter));
    }
    let counts = Counts { written, rejected: sink.rejected, unobtained: sink.unobtained, gaps };
    drop(sink.progress);
    output::result(global.json, &counts, &counts)?;
    interrupt::say_how_to_go_on("run the same command again; it passes over what is written");
    let lost = counts.rejected + counts.unobtained + counts.gaps.count();
    Ok(Exit::after(lost + written.conflict + written.failed + written.stage_failures))
}

fn options(args: &LakeWrite) -> Options {
    let mut options = Options::default();
    options.filter = args.keys.with_votes(!args.no_votes);
    options.slots = args.slots.clone().unwrap_or(options.slots);
    (options.documents, options.replace) = (args.documents, args.replace);
    options.jobs = args.jobs.unwrap_or(options.jobs);
    options.part_size = args.part_size.unwrap_or(options.part_size);
    options
}

fn report(problems: &Problems, notice: &Notice) {
    match notice {
        Notice::Conflict { .. } => {
            problems.report("conflict", format_args!("{notice}; --replace lets it take over"))
        }
        Notice::Unmerged(_) => {
            problems.report("note", format_args!("{notice}; --documents merges such copies"))
        }
        Notice::Failed { .. } => problems.report("failed", notice),
        _ => output::message("note", notice),
    }
}

fn from_files(sink: &mut Sink, paths: &[PathBuf], slot: Option<u64>) -> Result<()> {
    let is_slot_given = slot.is_some();
    let options = slot.into_iter().fold(ReadOptions::default(), ReadOptions::with_slot);
    for path in paths.iter().take_while(|_| !interrupt::is_requested()) {
        let mut updates = match inputs::open(path, options.clone()) {
            Ok(reader) => reader.with_blocks().peekable(),
            Err(error) => {
                sink.lack("refused", format_args!("{error:#}"));
                continue;
            }
        };
        if updates.peek().is_none() {
            inputs::note_empty(path);
        }
        for update in updates.take_while(|_| !interrupt::is_requested()) {
            match update {
                Update::Input(input) => drop(sink.take(input)?),
                // A slot that was typed may be wrong, and so proves nothing of those before it.
                Update::Block { slot, .. } if is_slot_given => sink.writer.cover(slot..=slot)?,
                Update::Block { slot, parent_slot, .. } => sink.writer.cover_block(slot, parent_slot)?,
                _ => {}
            }
        }
    }
    Ok(())
}

impl Sink {
    /// Says whether it was a transaction.
    pub(super) fn take(&mut self, input: Input) -> Result<bool> {
        self.progress.inc(1);
        match input {
            Ok(sighting) => Ok(self.writer.add(sighting).map(|()| true)?),
            Err(refusal) => {
                self.problems.report("refused", refusal);
                self.rejected += 1;
                Ok(false)
            }
        }
    }

    pub(super) fn lack(&mut self, label: &str, what: impl fmt::Display) {
        self.problems.report(label, what);
        self.unobtained += 1;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary {
            new, duplicate, updated, conflict, filtered, failed, stage_failures, files, bytes, ..
        } = self.written;
        let input = tally(&[
            (new, "new"),
            (duplicate, "duplicate"),
            (updated, "updated"),
            (conflict, "in conflict"),
            (self.rejected, "rejected"),
            (filtered, "filtered out"),
            (self.unobtained, "not obtained"),
        ]);
        write!(f, "Input: {input}.\nWritten: {}, {}.", output::counted(files, "file"), HumanBytes(bytes))?;
        if failed + stage_failures > 0 {
            write!(
                f,
                "\nFailed: {}.",
                tally(&[(failed, "in extraction"), (stage_failures, "in later stages")])
            )?;
        }
        if !self.gaps.is_empty() {
            write!(f, "\nGaps: {}.", status::listed(&self.gaps))?;
        }
        Ok(())
    }
}
