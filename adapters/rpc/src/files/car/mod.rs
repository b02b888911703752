//! Old Faithful archives: CAR files in which each block's node follows those of its frames, transactions and entries.

mod bincode;
mod block;
mod cursor;
mod nodes;
mod protobuf;
mod sections;
mod transaction;

use kb_sol_engine::Source;
use kb_sol_engine::sources::Update;

use super::{Stream, source_at};
use crate::fault::Fault;
use block::{Held, Ready};
use nodes::Node;
use sections::{Cid, Section, Sections};
use transaction::Converter;

/// The nodes of one block may take so much memory. The largest real ones take tens of megabytes.
const MAX_HELD_BYTES: usize = 256 << 20;

/// A name counts too, so that an archive whose start is damaged is still searched.
pub(super) fn is_archive(head: &[u8], name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_named = [".car", ".car.zst", ".car.gz"].iter().any(|end| name.ends_with(end));
    sections::is_header(head) || sections::is_section(head) || is_named
}

/// Old Faithful has no archive of this version.
pub(super) fn is_version_2(head: &[u8]) -> bool {
    head.starts_with(b"\x0a\xa1\x67version\x02")
}

pub(super) struct Archive<'r> {
    sections: Sections<'r>,
    name: String,
    /// The node that the header promises, until it has come. It is an archive's last.
    root: Option<Cid>,
    held: Held,
    ready: Ready,
    converter: Converter,
}

impl<'r> Archive<'r> {
    pub(super) fn new(stream: Stream<'r>, name: String) -> Self {
        let (root, held, ready, converter) = Default::default();
        Self { sections: Sections::new(stream), name, root, held, ready, converter }
    }

    /// The next of what the last block gave. Its transactions are converted one at a time.
    fn next_ready(&mut self) -> Option<Update> {
        if let Some((offset, node, block_time)) = self.ready.transactions.pop_front() {
            let source = source(&self.name, offset, Some(node.slot));
            let read = self.converter.convert(&node, &self.ready.frames, block_time, source.clone());
            self.ready.whole.take_if(|_| read.is_err());
            return Some(Update::Input(read.map_err(|fault| fault.refuse(&[], source))));
        }
        match self.ready.faults.pop_front() {
            Some(fault) => Some(self.refusal(self.sections.offset, fault)),
            None => std::mem::take(&mut self.ready).whole,
        }
    }

    fn add(&mut self, offset: u64, Section { cid, node }: Section) -> Result<(), Fault> {
        self.root.take_if(|root| *root == cid);
        match nodes::read(&node)
            .ok_or_else(|| Fault::damaged_archive("this node is none of Old Faithful's"))?
        {
            Node::Block(block) => self.ready = std::mem::take(&mut self.held).release(Some(block)),
            other => self.held.add(offset, cid, other, node.len()),
        }
        if self.held.bytes > MAX_HELD_BYTES {
            self.ready = std::mem::take(&mut self.held).release(None);
            return Err(Fault::too_large("the nodes of one block are over the limit of 256 MiB"));
        }
        Ok(())
    }

    fn refusal(&self, offset: u64, fault: Fault) -> Update {
        Update::Input(Err(fault.refuse(&[], source(&self.name, offset, None))))
    }
}

fn source(name: &str, offset: u64, slot: Option<u64>) -> Source {
    let mut source = source_at(match slot {
        Some(slot) => format!("{name}, byte {offset}, slot {slot}"),
        None => format!("{name}, byte {offset}"),
    });
    source.method = Some("car".into());
    source
}

impl Iterator for Archive<'_> {
    type Item = Update;

    fn next(&mut self) -> Option<Update> {
        loop {
            if let Some(update) = self.next_ready() {
                return Some(update);
            }
            self.root = self.sections.header().or(self.root);
            let offset = self.sections.offset;
            let added = match self.sections.next() {
                Some(section) => section.and_then(|section| self.add(offset, section)),
                None if self.held.has_block_parts() => {
                    self.ready = std::mem::take(&mut self.held).release(None);
                    Ok(())
                }
                None => {
                    let cause = "the archive ends before its root node, so later blocks are missing";
                    self.root.take().map(|_| Err(Fault::damaged_archive(cause)))?
                }
            };
            if let Err(fault) = added {
                return Some(self.refusal(offset, fault));
            }
        }
    }
}
