//! JSON's tokens.

use std::borrow::Cow;

use serde::Deserialize;

use super::words;
use crate::codec::decode_usual_key;
use crate::{Pubkey, programs};

/// How deep a value that is passed over may nest. With what lies around it, that is well within serde's limit.
const MAX_DEPTH: u8 = 32;
const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// A position in JSON text. It is of no more use once a method has given `None`.
#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.text.as_bytes()[self.at..].iter().all(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    /// The text that was passed since it was at `start`.
    #[inline]
    pub(super) fn since(&self, start: Self) -> &'a str {
        &self.text[start.at..self.at]
    }

    /// How far the next `byte` is, or 0 if there is none.
    #[inline]
    pub(super) fn distance_to(&self, byte: u8) -> usize {
        memchr::memchr(byte, &self.text.as_bytes()[self.at..]).unwrap_or(0)
    }

    /// Passes `literal` if it is next.
    #[inline(always)]
    pub fn take(&mut self, literal: &str) -> bool {
        let is_next = self.text.as_bytes().get(self.at..self.at + literal.len()) == Some(literal.as_bytes());
        if is_next {
            self.at += literal.len();
        }
        is_next
    }

    /// Passes `punctuation`, which must be next, and the space that PostgreSQL and Python write after it.
    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Option<()> {
        (self.peek() == punctuation).then_some(())?;
        self.at += 1;
        self.take(" ");
        Some(())
    }

    /// Enters an object or a list, and says whether it has anything. An empty one is passed.
    #[inline(always)]
    pub fn open(&mut self, opener: u8, closer: u8) -> Option<bool> {
        (self.peek() == opener).then_some(())?;
        self.at += 1;
        let is_empty = self.peek() == closer;
        self.at += usize::from(is_empty);
        Some(!is_empty)
    }

    /// Passes what follows a member or an item, and says whether another comes.
    #[inline(always)]
    pub fn more(&mut self, closer: u8) -> Option<bool> {
        if self.take(", ") || self.take(",") {
            return Some(true);
        }
        self.at += 1;
        (self.text.as_bytes().get(self.at - 1) == Some(&closer)).then_some(false)
    }

    /// The name of any member, whose value is then next.
    #[inline]
    pub fn member(&mut self) -> Option<&'a str> {
        let name = self.plain_text()?;
        self.expect(b':').map(|()| name)
    }

    /// A string without escapes.
    #[inline(always)]
    pub fn plain_text(&mut self) -> Option<&'a str> {
        self.take("\"").then_some(())?;
        let start = self.at;
        self.at = next_special(self.text.as_bytes(), start);
        self.take("\"").then(|| &self.text[start..self.at - 1])
    }

    /// Any string.
    #[inline]
    pub fn text(&mut self) -> Option<Cow<'a, str>> {
        let start = self.at;
        if let Some(text) = self.plain_text() {
            return Some(text.into());
        }
        self.at = start;
        self.with_serde().map(Cow::Owned)
    }

    /// A key. Its digits need no search for escapes, and most keys have one of two lengths.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Option<Pubkey> {
        let [b'"', rest @ ..] = self.text.as_bytes().get(self.at..)?.first_chunk::<48>()? else {
            return None;
        };
        // Nearly every token balance names the token program. The system program's key is short, which is the slow case.
        for common in [&programs::SPL_TOKEN, &programs::SYSTEM] {
            if let Some([b'"', ..]) = rest.strip_prefix(common.text_bytes()) {
                self.at += common.text_bytes().len() + 2;
                return Some(*common);
            }
        }
        let usual = 44 - usize::from(rest[43] == b'"');
        let (words, len) = match decode_usual_key(&rest[..usual]) {
            Some(words) if rest[usual] == b'"' => (words, usual),
            _ => other_key(*self)?,
        };
        self.at += len + 2;
        Pubkey::from_words(words, rest.first_chunk()?, len)
    }

    /// An integer below 256, up to its third digit.
    #[inline(always)]
    pub(super) fn byte(&mut self) -> Option<u8> {
        let word = words::load(self.text.as_bytes(), self.at);
        let [first, second, third, ..] =
            word.to_le_bytes().map(|byte| u32::from(byte).wrapping_sub(b'0'.into()));
        // Most indexes have one digit or two, and nothing predicts which.
        let has_two = second < 10;
        let mut value =
            std::hint::select_unpredictable(has_two, first.wrapping_mul(10).wrapping_add(second), first);
        if (first > 9) | (has_two & (first == 0)) {
            return None;
        }
        self.at += 1 + usize::from(has_two);
        if has_two & (third < 10) {
            (value, self.at) = (10 * value + third, self.at + 1);
        }
        value.try_into().ok()
    }

    /// An unsigned integer, up to any fraction or exponent.
    #[inline(always)]
    pub(super) fn integer(&mut self) -> Option<u64> {
        let word = |at| words::load(self.text.as_bytes(), at);
        let (start, first) = (self.at, word(self.at));
        // Amounts have any length, so 16 digits are read with no branch to predict.
        let (count, high) = words::digits(first);
        let (more, low) = words::digits(std::hint::select_unpredictable(count == 8, word(start + 8), 0));
        if (count == 0) | ((count > 1) & (first as u8 == b'0')) {
            return None;
        }
        self.at += count + more;
        let value = high * POWERS_OF_TEN[more] + low;
        if more < 8 {
            return Some(value);
        }
        let (more, low) = words::digits(word(start + 16));
        self.at += more;
        value.checked_mul(POWERS_OF_TEN[more])?.checked_add(low)
    }

    /// Any value, as its text.
    #[inline]
    pub fn raw(&mut self) -> Option<&'a str> {
        let start = *self;
        self.skip_value(MAX_DEPTH).map(|()| self.since(start))
    }

    /// Any value, for a type that is too rare to have a scan.
    #[inline(never)]
    pub fn with_serde<T: Deserialize<'a>>(&mut self) -> Option<T> {
        serde_json::from_str(self.raw()?).ok()
    }

    fn skip_value(&mut self, depth: u8) -> Option<()> {
        match self.peek() {
            b'"' => self.skip_text(),
            b'-' | b'0'..=b'9' => self.skip_number(),
            opener @ (b'[' | b'{') => {
                let (closer, depth) = (if opener == b'[' { b']' } else { b'}' }, depth.checked_sub(1)?);
                let mut has_more = self.open(opener, closer)?;
                while has_more {
                    if opener == b'{' {
                        self.member()?;
                    }
                    self.skip_value(depth)?;
                    has_more = self.more(closer)?;
                }
                Some(())
            }
            _ => (self.take("null") || self.take("true") || self.take("false")).then_some(()),
        }
    }

    fn skip_text(&mut self) -> Option<()> {
        let bytes = self.text.as_bytes();
        self.at += 1;
        loop {
            self.at = next_special(bytes, self.at);
            self.at += match bytes.get(self.at..)? {
                [b'"', ..] => return self.take("\"").then_some(()),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', code @ ..] if code.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return None,
            };
        }
    }

    fn skip_number(&mut self) -> Option<()> {
        self.take("-");
        if !self.take("0") {
            self.skip_digits()?;
        }
        if self.take(".") {
            self.skip_digits()?;
        }
        if self.take("e") || self.take("E") {
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            self.skip_digits()?;
        }
        Some(())
    }

    fn skip_digits(&mut self) -> Option<()> {
        let start = self.at;
        loop {
            let (count, _) = words::digits(words::load(self.text.as_bytes(), self.at));
            self.at += count;
            if count < 8 {
                return (self.at > start).then_some(());
            }
        }
    }
}

/// The words of any key, and the length of its text.
#[inline(never)]
fn other_key(mut json: Cursor<'_>) -> Option<([u64; 4], usize)> {
    let text = json.plain_text()?;
    let key: Pubkey = text.parse().ok()?;
    Some((std::array::from_fn(|word| words::load(key.as_bytes(), 8 * word).swap_bytes()), text.len()))
}

/// Where the first quote, backslash or control from `at` is, or else the end.
#[inline(always)]
fn next_special(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let found = words::special(words::load(bytes, at));
        if found != 0 {
            return at + words::first(found);
        }
        at += 8;
    }
}
