//! Finds an instruction or an event by its discriminator.

use std::collections::{BTreeSet, HashMap};

use super::error::IdlError;

/// Bounds the look-ups for one piece of data.
const MAX_WIDTH: usize = 32;

pub(super) struct DiscriminatorMap<T> {
    entries: Vec<T>,
    positions: HashMap<Vec<u8>, usize>,
    /// Since Anchor 0.31 a program may choose its discriminators, and so their widths.
    widths: BTreeSet<usize>,
}

impl<T> DiscriminatorMap<T> {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), positions: HashMap::new(), widths: BTreeSet::new() }
    }

    pub(super) fn add(&mut self, discriminators: Vec<Vec<u8>>, entry: T) -> Result<(), IdlError> {
        for discriminator in discriminators {
            if !(1..=MAX_WIDTH).contains(&discriminator.len()) {
                return Err(IdlError::invalid(format!("a discriminator has 1 to {MAX_WIDTH} bytes")));
            }
            self.widths.insert(discriminator.len());
            if self.positions.insert(discriminator, self.entries.len()).is_some() {
                return Err(IdlError::invalid("an earlier entry has the same discriminator"));
            }
        }
        self.entries.push(entry);
        Ok(())
    }

    /// The entry with the longest discriminator that starts `data`, and the data after that.
    pub(super) fn find<'d>(&self, data: &'d [u8]) -> Option<(&T, &'d [u8])> {
        self.widths.iter().rev().find_map(|&width| {
            let (discriminator, rest) = data.split_at_checked(width)?;
            Some((&self.entries[*self.positions.get(discriminator)?], rest))
        })
    }

    pub(super) fn least_width(&self) -> Option<u8> {
        self.widths.first().map(|&width| width as u8)
    }
}
