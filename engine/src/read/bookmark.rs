//! A place in a listing that can be kept as text.

use std::fmt;
use std::str::FromStr;

use crate::ParseError;
use crate::materialize::{Candle, Pair, Place};
use crate::store::{Result, StoreError};

/// A place in a listing, from which a [`Page`](super::Page) goes on. It stays good when its row is gone.
///
/// Its text is safe in a URL, and means nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bookmark(Key);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Key {
    Row(Place),
    Candle(i64, Pair),
}

impl Bookmark {
    pub(super) fn place(self) -> Result<Place> {
        if let Key::Row(place) = self.0 { Ok(place) } else { Err(of_another_listing()) }
    }

    pub(super) fn candle(self) -> Result<(i64, Pair)> {
        if let Key::Candle(start, pair) = self.0 { Ok((start, pair)) } else { Err(of_another_listing()) }
    }
}

fn of_another_listing() -> StoreError {
    StoreError::rejected("the cursor is from another listing")
}

impl From<Place> for Bookmark {
    fn from(place: Place) -> Self {
        Self(Key::Row(place))
    }
}

impl From<&Candle> for Bookmark {
    fn from(candle: &Candle) -> Self {
        Self(Key::Candle(candle.start_time, candle.pair()))
    }
}

impl fmt::Display for Bookmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Key::Row(Place { slot, position, signature, within: (first, second) }) => {
                write!(f, "r{slot}_{position:x}_{first}_{second}_{signature}")
            }
            Key::Candle(start, pair) => write!(f, "c{start}_{}_{}", pair.base_mint, pair.quote_mint),
        }
    }
}

impl FromStr for Bookmark {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let key =
            || match text.split_at_checked(1).map(|(kind, rest)| (kind, Vec::from_iter(rest.split('_'))))? {
                ("r", parts) => {
                    let [slot, position, first, second, signature] = parts[..] else { return None };
                    Some(Key::Row(Place {
                        slot: slot.parse().ok().filter(|slot| i64::try_from(*slot).is_ok())?,
                        position: u64::from_str_radix(position, 16).ok()?,
                        signature: signature.parse().ok()?,
                        within: (first.parse().ok()?, second.parse().ok()?),
                    }))
                }
                ("c", parts) => {
                    let [start, base, quote] = parts[..] else { return None };
                    let pair = Pair { base_mint: base.parse().ok()?, quote_mint: quote.parse().ok()? };
                    Some(Key::Candle(start.parse().ok()?, pair))
                }
                _ => None,
            };
        key().map(Self).ok_or_else(|| ParseError::expected("a cursor that this listing gave, whole"))
    }
}
