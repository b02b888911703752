//! Scans of the values that documents and sources have in common.

use super::{Cursor, Scan};
use crate::canonical::LogText;
use crate::canonical::normal_form::MAX_ACCOUNTS;
use crate::codec::U64;
use crate::{Pubkey, Signature, TransactionError};

impl<'a, T: Scan<'a>> Scan<'a> for Option<T> {
    #[inline(always)]
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        if json.take("null") { Some(None) } else { T::scan(json).map(Some) }
    }

    #[inline]
    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<'a, T: Scan<'a>> Scan<'a> for Vec<T> {
    fn scan(outer: &mut Cursor<'a>) -> Option<Self> {
        // A copy can stay in registers.
        let mut json = *outer;
        let mut has_more = json.open(b'[', b']')?;
        let mut items = Vec::with_capacity(if has_more { T::room(&json) } else { 0 });
        while has_more {
            items.push(T::scan(&mut json)?);
            has_more = json.more(b']')?;
        }
        *outer = json;
        Some(items)
    }
}

/// Reads a nullable list of objects. One that has the text of the object at its position in `twin` is copied from there.
///
/// The first of the two lists to be read leaves the text of each object in `texts`.
pub fn list_like<'a, T: Scan<'a> + Clone>(
    outer: &mut Cursor<'a>,
    twin: &Option<Option<Vec<T>>>,
    texts: &mut Vec<&'a str>,
) -> Option<Option<Vec<T>>> {
    if outer.take("null") {
        return Some(None);
    }
    let (mut json, earlier) = (*outer, twin.as_ref().and_then(Option::as_deref).unwrap_or_default());
    let mut has_more = json.open(b'[', b']')?;
    let room = if earlier.is_empty() { T::room(&json) } else { earlier.len() };
    let mut items = Vec::with_capacity(if has_more { room } else { 0 });
    texts.reserve(if twin.is_none() { items.capacity() } else { 0 });
    while has_more {
        let start = json;
        match earlier.get(items.len()) {
            Some(same) if json.take(texts[items.len()]) => items.push(same.clone()),
            _ => items.push(T::scan(&mut json)?),
        }
        if twin.is_none() {
            texts.push(json.since(start));
        }
        has_more = json.more(b']')?;
    }
    *outer = json;
    Some(Some(items))
}

impl Scan<'_> for u8 {
    #[inline]
    fn room(_: &Cursor<'_>) -> usize {
        40
    }

    #[inline(always)]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.byte()
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Scan<'_> for $type {
            #[inline]
            fn scan(json: &mut Cursor<'_>) -> Option<Self> {
                json.integer()?.try_into().ok()
            }
        }
    )*};
}

integers!(u32, u64);

impl Scan<'_> for bool {
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.with_serde()
    }
}

impl Scan<'_> for U64 {
    #[inline]
    fn room(_: &Cursor<'_>) -> usize {
        64
    }

    #[inline(always)]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        let is_quoted = json.take("\"");
        let value = json.integer()?;
        (!is_quoted || json.take("\"")).then_some(Self(value))
    }
}

impl Scan<'_> for Pubkey {
    #[inline]
    fn room(json: &Cursor<'_>) -> usize {
        // A key with its quotes and its comma has 47 bytes at most.
        (json.distance_to(b']') / 46 + 1).min(MAX_ACCOUNTS)
    }

    #[inline(always)]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.key()
    }
}

impl Scan<'_> for Signature {
    #[inline]
    fn room(_: &Cursor<'_>) -> usize {
        1
    }

    #[inline]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.plain_text()?.parse().ok()
    }
}

impl Scan<'_> for LogText {
    #[inline]
    fn room(_: &Cursor<'_>) -> usize {
        40
    }

    #[inline]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.text().map(|text| Self(text.into_owned()))
    }
}

impl Scan<'_> for TransactionError {
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.with_serde()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::whole;

    #[test]
    fn integers_of_every_length_are_read_as_serde_does() {
        let near_limits = (0..24).map(|digits| 10_u128.pow(digits)).chain((0..70).map(|bits| 1 << bits));
        let values = near_limits.flat_map(|value| [value - 1, value]).chain(0..300);
        for text in values.flat_map(|value| ["", "0", "-"].map(|start| format!("{start}{value}"))) {
            assert_eq!(whole::<u64>(&text), serde_json::from_str(&text).ok(), "{text}");
            assert_eq!(whole::<u8>(&text), serde_json::from_str(&text).ok(), "{text}");
        }
    }

    #[test]
    fn keys_of_every_length_equal_those_made_from_bytes() {
        let keys = (0..=32)
            .flat_map(|zeros| [1, 255].map(|byte| std::array::from_fn(|at| byte * u8::from(at >= zeros))));
        let keys = Vec::from_iter(keys.map(Pubkey::from).chain([crate::programs::SPL_TOKEN]));
        assert_eq!(whole(&(serde_json::to_string(&keys).unwrap() + "\r\n")), Some(keys));
    }
}
