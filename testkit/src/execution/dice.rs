//! Choices made from a list of bytes. Once they run out, every choice is the simplest.

use sha2::{Digest, Sha512};

pub(super) struct Dice<'a> {
    rolls: &'a [u8],
    all: &'a [u8],
    drawn: u32,
}

impl<'a> Dice<'a> {
    pub(super) fn new(rolls: &'a [u8]) -> Self {
        Self { rolls, all: rolls, drawn: 0 }
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        usize::from(self.rolls.split_off_first().copied().unwrap_or(0)) % end
    }

    pub(super) fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == n - 1
    }

    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(super) fn bytes(&mut self, most: usize) -> Vec<u8> {
        (0..self.below(most + 1)).map(|_| self.below(256) as u8).collect()
    }

    pub(super) fn amount(&mut self) -> u64 {
        let small = self.below(256) as u64;
        self.pick(&[small, 0, 10_000, 1 << 53, i64::MAX as u64 + 1, u64::MAX, u64::MAX - small])
    }

    /// Bytes that differ from all that were drawn before, and from other executions'.
    pub(super) fn spread<const N: usize>(&mut self) -> [u8; N] {
        self.drawn += 1;
        let hash = Sha512::new().chain_update(self.all).chain_update(self.drawn.to_le_bytes()).finalize();
        let mut bytes: [u8; N] = hash[..N].try_into().expect("N is at most 64");
        // Leading zeros are a case of their own in base58.
        bytes[..usize::from(hash[63] % 16).saturating_sub(13)].fill(0);
        bytes
    }
}
