//! Which tables a store fills.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::materialize::{FailedSwap, Graduation, Launch, LiquidityEvent, Route, Swap, Trade, Transfer};
use crate::store::{ColumnType, Field, Row, Table, Value};
use crate::{StoreError, StoreErrorKind};

/// A set of the tables that a store can do without. The document, the transaction's row, tokens' names and the tables
/// of your own datasets are always written.
///
/// As text it is a list with commas, such as `markets,logs`. [`choose_tables`](crate::choose_tables) gives it to a store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tables(u16);

// `kb_sol_core_transactions.omitted_tables` holds these bits, so none can change its meaning.
impl Tables {
    /// None of them.
    pub const NONE: Self = Self(0);
    /// Each transaction's keys.
    pub const ACCOUNT_KEYS: Self = Self(1);
    /// Its instructions, top-level and inner.
    pub const INSTRUCTIONS: Self = Self(1 << 1);
    /// Its log lines.
    pub const LOGS: Self = Self(1 << 2);
    /// Its balance changes.
    pub const BALANCE_CHANGES: Self = Self(1 << 3);
    /// Its decoded events.
    pub const EVENTS: Self = Self(1 << 4);
    /// Trades and routes, and so candles and dollar prices.
    pub const TRADES: Self = Self(1 << 5);
    /// Traders' swaps.
    pub const SWAPS: Self = Self(1 << 6);
    /// Transfers.
    pub const TRANSFERS: Self = Self(1 << 7);
    /// Launches and graduations.
    pub const LAUNCHES: Self = Self(1 << 8);
    /// Liquidity events.
    pub const LIQUIDITY: Self = Self(1 << 9);
    /// Failed swaps.
    pub const FAILED_SWAPS: Self = Self(1 << 10);
    /// All of them, which is the default.
    pub const ALL: Self = Self((1 << 11) - 1);
    /// Trades, swaps, transfers, launches and liquidity.
    pub const MARKETS: Self =
        Self(Self::TRADES.0 | Self::SWAPS.0 | Self::TRANSFERS.0 | Self::LAUNCHES.0 | Self::LIQUIDITY.0);
    /// Those that hold a graph.
    pub(crate) const CORE: Self =
        Self(Self::ACCOUNT_KEYS.0 | Self::INSTRUCTIONS.0 | Self::LOGS.0 | Self::BALANCE_CHANGES.0);

    const NAMED: [(&str, Self); 11] = [
        ("account_keys", Self::ACCOUNT_KEYS),
        ("instructions", Self::INSTRUCTIONS),
        ("logs", Self::LOGS),
        ("balance_changes", Self::BALANCE_CHANGES),
        ("events", Self::EVENTS),
        ("trades", Self::TRADES),
        ("swaps", Self::SWAPS),
        ("transfers", Self::TRANSFERS),
        ("launches", Self::LAUNCHES),
        ("liquidity", Self::LIQUIDITY),
        ("failed_swaps", Self::FAILED_SWAPS),
    ];
    const PRESETS: [(&str, Self); 3] = [("all", Self::ALL), ("markets", Self::MARKETS), ("none", Self::NONE)];

    /// Whether it has all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    /// Whether it has any of `other`.
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// The name of each.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMED.into_iter().filter(move |(_, one)| self.contains(*one)).map(|(name, _)| name)
    }

    /// What must be chosen for the dataset of this name to be stored.
    pub(crate) fn of_dataset(name: &str) -> Self {
        const DATASETS: [(Table<'static>, Tables); 8] = [
            (Trade::TABLE, Tables::TRADES),
            (Route::TABLE, Tables::TRADES),
            (Swap::TABLE, Tables::SWAPS),
            (Transfer::TABLE, Tables::TRANSFERS),
            (Launch::TABLE, Tables::LAUNCHES),
            (Graduation::TABLE, Tables::LAUNCHES),
            (LiquidityEvent::TABLE, Tables::LIQUIDITY),
            (FailedSwap::TABLE, Tables::FAILED_SWAPS),
        ];
        DATASETS.iter().find(|(table, _)| table.name == name).map_or(Self::NONE, |(_, tables)| *tables)
    }

    /// Fails unless a store that has chosen these keeps all of `needed`. A read of what it lacks would pass for an
    /// empty answer.
    pub fn require(self, needed: Self) -> Result<(), StoreError> {
        let lacking = needed & !self;
        if lacking.is_empty() {
            return Ok(());
        }
        let message = format!(
            "this needs {}, which the store does not keep; `kb-sol extract --tables {}` fills that in",
            Vec::from_iter(lacking.names()).join(" and "),
            self | lacking
        );
        Err(StoreError::new(StoreErrorKind::NotKept, message))
    }
}

impl Default for Tables {
    fn default() -> Self {
        Self::ALL
    }
}

impl BitOr for Tables {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Tables {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Tables {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0) & Self::ALL
    }
}

/// A list of [`Tables`] has a name that is none of theirs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not one of: all, markets, none, {names}", names = Vec::from_iter(Tables::ALL.names()).join(", "))]
pub struct UnknownTable(String);

impl FromStr for Tables {
    type Err = UnknownTable;

    fn from_str(list: &str) -> Result<Self, UnknownTable> {
        list.split(',').map(str::trim).try_fold(Self::NONE, |all, name| {
            let known = Self::PRESETS.iter().chain(&Self::NAMED).find(|(known, _)| *known == name);
            known.map(|(_, tables)| all | *tables).ok_or_else(|| UnknownTable(name.into()))
        })
    }
}

impl fmt::Display for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_part = |preset: Self| self.contains(preset) && preset.is_empty() == self.is_empty();
        let preset = Self::PRESETS.into_iter().find(|(_, preset)| is_part(*preset));
        let rest = *self & !preset.map_or(Self::NONE, |(_, preset)| preset);
        f.write_str(&Vec::from_iter(preset.map(|(name, _)| name).into_iter().chain(rest.names())).join(","))
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Tables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The empty set is null.
impl Field for Tables {
    const TYPE: ColumnType = ColumnType::Integer;
    const IS_NULLABLE: bool = true;

    fn to_value(&self) -> Value<'_> {
        if self.is_empty() { Value::Null } else { self.0.to_value() }
    }

    fn from_value(value: Value<'_>) -> Result<Self, StoreError> {
        Ok(Option::from_value(value)?.map_or(Self::NONE, Self))
    }
}
