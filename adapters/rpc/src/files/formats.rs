//! Files that are given in place of JSON, known by their first bytes.

use crate::fault::Fault;

/// How much of a file [`identify`] looks at.
pub(super) const HEAD_BYTES: usize = 262;

const UNPACK: &str = "unpack it, and give the folder";
const DECOMPRESS: &str = "decompress it first";

/// A mark's offset, the mark, the format and the remedy.
const FORMATS: [(usize, &[u8], &str, &str); 8] = [
    (257, b"ustar", "a tar archive", UNPACK),
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (0, b"\x1f\x8b\x08", "gzip data", "give it as a file whose name ends in .gz, or decompress it first"),
    (0, b"\x28\xb5\x2f\xfd", "zstd data that is compressed again", DECOMPRESS),
    (4, b"1AY&SY", "bzip2 data", DECOMPRESS),
    (0, b"\xfd7zXZ\0", "xz data", DECOMPRESS),
    (0, b"SQLite format 3\0", "a SQLite database", "give it with --database, and `export` it"),
];

pub(super) fn identify(head: &[u8]) -> Option<Fault> {
    // Text may have a mark's letters by chance, but each of these formats has other bytes too.
    let is_text =
        head.iter().take(HEAD_BYTES).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let has_mark = |(offset, mark, ..): &(usize, &[u8], _, _)| {
        head.get(*offset..).is_some_and(|rest| rest.starts_with(mark))
    };
    FORMATS
        .into_iter()
        .find(has_mark)
        .filter(|_| !is_text)
        .map(|(.., format, remedy)| Fault::other_format(format, remedy))
}
