//! Looks at a stream's first bytes, and leaves them in it.

use std::io::{self, Cursor, Read};

use super::Stream;
use super::uninterrupted::Uninterrupted;

/// Enough to know an archive by, and less than any transaction, so that a live pipe is not kept waiting.
const HEAD_BYTES: u64 = 16;

/// Whether `bytes` start with a zstd frame, or with a skippable one, as parallel compressors write.
pub(super) fn is_zstd(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// The stream's first bytes and all of it, both decompressed if it is zstd.
pub(super) fn decompressed(stream: Stream<'_>) -> (Vec<u8>, Stream<'_>) {
    let (head, stream) = peek(stream);
    if !is_zstd(&head) {
        return (head, stream);
    }
    match zstd::Decoder::new(stream) {
        Ok(decoder) => peek(Box::new(decoder)),
        Err(error) => (Vec::new(), Box::new(Ended(Some(error)))),
    }
}

fn peek(mut stream: Stream<'_>) -> (Vec<u8>, Stream<'_>) {
    let mut head = Vec::new();
    let rest: Stream<'_> = match stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
        Ok(count) if count as u64 == HEAD_BYTES => Box::new(Uninterrupted(stream)),
        ended => Box::new(Ended(ended.err())),
    };
    (head.clone(), Box::new(Cursor::new(head).chain(rest)))
}

/// The end of a stream, and the error that it ended with.
struct Ended(Option<io::Error>);

impl Read for Ended {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
