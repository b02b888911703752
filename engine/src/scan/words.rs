//! Works on eight bytes of text at once. A test sets the top bit of each byte that passes it, and no other bit.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOPS: u64 = 0x80 * ONES;

/// Eight times `byte`.
#[inline(always)]
pub const fn repeated(byte: u8) -> u64 {
    byte as u64 * ONES
}

/// The eight bytes from `at`, the first lowest, with zeros past the end.
#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u64 {
    match bytes.get(at..at + 8) {
        Some(word) => u64::from_le_bytes(word.try_into().expect("it has eight bytes")),
        None => load_last(bytes, at),
    }
}

#[cold]
fn load_last(bytes: &[u8], at: usize) -> u64 {
    bytes.iter().skip(at).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// The bytes below `limit`, which is at most 128.
#[inline(always)]
pub const fn below(word: u64, limit: u8) -> u64 {
    !(((word & !TOPS) + repeated(0x80 - limit)) | word) & TOPS
}

/// The bytes that equal `byte`.
#[inline(always)]
pub const fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ repeated(byte), 1)
}

/// The bytes that a JSON string cannot hold as they are.
#[inline(always)]
pub const fn special(word: u64) -> u64 {
    // Flipping this bit turns a quote into a space, and a control into a control.
    below(word ^ repeated(2), b' ' + 1) | equal(word, b'\\')
}

/// The position of the first byte that passed, or 8.
#[inline(always)]
pub const fn first(passed: u64) -> usize {
    passed.trailing_zeros() as usize / 8
}

/// How many digits the word starts with, and their value.
#[inline(always)]
pub(super) const fn digits(word: u64) -> (usize, u64) {
    let values = word ^ repeated(b'0');
    let count = first(below(values, 10) ^ TOPS);
    // With the digits at the far end, neighbours are joined into pairs, fours and the eight.
    let value = values.unbounded_shl(64 - 8 * count as u32);
    let value = (value.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let value = (value.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    (count, value.wrapping_mul((10_000 << 32) + 1) >> 32)
}

/// The digits of a value below 10^8, from 0 to 9 each, with leading zeros.
#[inline(always)]
pub(crate) const fn eight_digits(value: u64) -> u64 {
    // It is split into fours, pairs and digits. Each multiplication and shift divides all parts at once.
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - 10 * tens) << 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_is_tested_whatever_its_neighbours() {
        for (byte, neighbour) in (0..=u8::MAX).flat_map(|byte| (0..=u8::MAX).map(move |other| (byte, other)))
        {
            let word = load(&[neighbour, byte, neighbour], 0);
            let found = [special(word), equal(word, b'\n'), below(word, 10)].map(|tops| tops >> 8 & 0xff);
            let expected = [byte < b' ' || byte == b'"' || byte == b'\\', byte == b'\n', byte < 10];
            assert_eq!(found, expected.map(|passes| u64::from(passes) << 7), "{byte} beside {neighbour}");
        }
    }
}
