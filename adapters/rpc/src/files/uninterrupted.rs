//! Retries a read that a signal interrupted.

use std::io::{ErrorKind, Read, Result};

/// It sits below the UTF-16 decoder, which drops a cut-off last character if it is interrupted at the end.
pub(super) struct Uninterrupted<R>(pub(super) R);

impl<R: Read> Read for Uninterrupted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}
