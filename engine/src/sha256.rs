//! SHA-256 a block at a time, so that other work runs beside it.
//!
//! Each SHA instruction waits for the one before, so the processor has room to run the code that follows meanwhile. A
//! block that was only just written would stall it, so each block is hashed one step after it is made.

use sha2::block_api::compress256;

use crate::Digest;

/// Stands in a row until a [`Series`] gives its hash.
pub(crate) const PENDING: Digest = Digest([0; 32]);

const BLOCK: usize = 64;
const INITIAL: [u32; 8] =
    [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];

/// The hash of a text that is still being written.
pub(crate) struct Trailing {
    state: [u32; 8],
    hashed: usize,
}

impl Trailing {
    pub(crate) fn new() -> Self {
        Self { state: INITIAL, hashed: 0 }
    }

    /// Takes in `text` but for its last 64 bytes or more, which may still change.
    #[inline]
    pub(crate) fn follow(&mut self, text: &[u8]) {
        if text.len() >= self.hashed + 2 * BLOCK {
            let (blocks, _) = text[self.hashed..text.len() - BLOCK].as_chunks();
            compress256(&mut self.state, blocks);
            self.hashed += blocks.len() * BLOCK;
        }
    }

    /// The hash of all of `text`, which is left as it was.
    pub(crate) fn finish(self, text: &mut Vec<u8>) -> Digest {
        let len = text.len();
        pad(text);
        let digest = digest(self.state, &text[self.hashed..]);
        text.truncate(len);
        digest
    }
}

/// Hashes messages one after another, each when the next has been written.
pub(crate) struct Series {
    messages: [Vec<u8>; 2],
    /// The message that waits, and the number that it was given with.
    waiting: Option<(usize, usize)>,
}

impl Series {
    pub(crate) fn new() -> Self {
        Self { messages: [Vec::with_capacity(1024), Vec::with_capacity(1024)], waiting: None }
    }

    /// Adds the message that `write` gives. The result is the number and the hash of the one before.
    #[inline(always)]
    pub(crate) fn add(&mut self, number: usize, write: impl FnOnce(&mut Vec<u8>)) -> Option<(usize, Digest)> {
        let free = usize::from(matches!(self.waiting, Some((0, _))));
        let message = &mut self.messages[free];
        message.clear();
        write(message);
        pad(message);
        let before = self.finish();
        self.waiting = Some((free, number));
        before
    }

    /// The number and the hash of the last message.
    #[inline(always)]
    pub(crate) fn finish(&mut self) -> Option<(usize, Digest)> {
        let (message, number) = self.waiting.take()?;
        Some((number, digest(INITIAL, &self.messages[message])))
    }
}

/// Adds a one bit, zeros and the length in bits, up to the end of a block.
#[inline]
fn pad(message: &mut Vec<u8>) {
    let len = message.len();
    message.push(0x80);
    message.extend_from_slice(&[0; BLOCK]);
    message.truncate((len + 9).next_multiple_of(BLOCK) - 8);
    message.extend_from_slice(&(8 * len as u64).to_be_bytes());
}

#[inline]
fn digest(mut state: [u32; 8], padded: &[u8]) -> Digest {
    compress256(&mut state, padded.as_chunks().0);
    Digest(state.map(u32::to_be_bytes).as_flattened().try_into().expect("eight words have 32 bytes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_has_the_hash_that_sha2_gives() {
        let texts =
            Vec::from_iter((0..300).map(|len| Vec::from_iter((0..len).map(|at| (at * 7 + len) as u8))));
        let expected = Vec::from_iter(texts.iter().map(Digest::of));
        let (mut series, numbered) = (Series::new(), texts.iter().enumerate());
        let mut hashes =
            Vec::from_iter(numbered.filter_map(|(number, text)| series.add(number, |out| out.extend(text))));
        hashes.extend(series.finish());
        assert_eq!(hashes, Vec::from_iter(expected.iter().copied().enumerate()));

        for (text, expected) in texts.iter().zip(expected) {
            let (mut hash, mut written) = (Trailing::new(), Vec::new());
            for piece in text.chunks(1 + text.len() % 200) {
                written.extend(piece);
                hash.follow(&written);
            }
            assert_eq!((hash.finish(&mut written), &written), (expected, text));
        }
    }
}
