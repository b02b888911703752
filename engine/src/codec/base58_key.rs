//! Decodes the usual base58 key with a fixed number of steps, in a third of the time of a general decoder.

const ALPHABET: &[u8; 58] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
/// It is above any four digits, and four of it do not overflow.
const NO_DIGIT: u32 = 1 << 29;

/// What each byte is worth as a digit that has 0 to 3 others after it.
static WORTH: [[u32; 256]; 4] = {
    let (mut table, mut entry) = ([[NO_DIGIT; 256]; 4], 0);
    while entry < 4 * 58 {
        let (place, digit) = (entry / 58, entry % 58);
        table[place][ALPHABET[digit] as usize] = digit as u32 * 58_u32.pow(place as u32);
        entry += 1;
    }
    table
};

/// The big-endian words of a key that has 43 or 44 digits and no leading zero, as 255 in 256 do. `None` for any other text.
#[inline(always)]
pub(crate) fn decode_usual_key(text: &[u8]) -> Option<[u64; 4]> {
    let (head, tail) = text.split_last_chunk::<43>().filter(|(head, _)| head.len() < 2)?;
    let mut seen = 0;
    let mut group = |digits: &[u8]| {
        let value: u32 =
            digits.iter().rev().zip(&WORTH).map(|(digit, worth)| worth[usize::from(*digit)]).sum();
        seen |= value;
        u64::from(value)
    };

    // The lowest word comes first. Ten digits fit one word, so each round fills one more.
    let first = [text[0], b'1'][usize::from(head.is_empty())];
    let mut words = [group(&[first, tail[0], tail[1], tail[2]]), 0, 0, 0, 0];
    for round in 0..4 {
        let ten = &tail[3 + 10 * round..][..10];
        let mut carry = (group(&ten[..4]).wrapping_mul(58_u64.pow(6)))
            .wrapping_add(group(&ten[4..8]) * 58_u64.pow(2) + group(&ten[8..]));
        for word in &mut words[..=round] {
            (*word, carry) = word.carrying_mul(58_u64.pow(10), carry);
        }
        words[round + 1] = carry;
    }

    let [low, second, third, high, overflow] = words;
    if seen >= NO_DIGIT || overflow != 0 || high >> 56 == 0 || text[0] == b'1' {
        return None;
    }
    Some([high, third, second, low])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decoded(text: &[u8]) -> Option<[u8; 32]> {
        decode_usual_key(text)?.map(u64::to_be_bytes).as_flattened().try_into().ok()
    }

    fn expected(text: &[u8]) -> Option<[u8; 32]> {
        bs58::decode(text).into_vec().ok()?.try_into().ok().filter(|bytes: &[u8; 32]| bytes[0] != 0)
    }

    #[test]
    fn the_ends_of_the_range_are_exact() {
        let lowest = [&[1][..], &[0; 31]].concat();
        for bytes in [&lowest[..], &[0xff; 32], &[0xff; 31], &[&lowest[..], &[0]].concat()] {
            let text = bs58::encode(bytes).into_string();
            assert_eq!(decoded(text.as_bytes()), bytes.try_into().ok(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(kb_sol_testkit::seeded(3000))]

        #[test]
        fn any_digits_are_decoded_as_bs58_does(text in "[1-9A-HJ-NP-Za-km-z]{42,45}") {
            prop_assert_eq!(decoded(text.as_bytes()), expected(text.as_bytes()));
        }

        #[test]
        fn a_key_with_any_byte_in_it_is_decoded_as_bs58_does(key: [u8; 32], at in 0..44_usize, byte: u8) {
            let mut text = bs58::encode(key).into_vec();
            prop_assert_eq!(decoded(&text), expected(&text));
            let at = at % text.len();
            text[at] = byte;
            prop_assert_eq!(decoded(&text), expected(&text));
        }
    }
}
