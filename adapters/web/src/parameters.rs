//! The parameters of a query string. Each is declared once, for its parsing and for the API's description.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::{Condition, MarketFilter};
use kb_sol_views::{filters, wallets};

use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) description: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Text,
    Flag,
    /// The first is the default, where there is one.
    OneOf(&'static [&'static str]),
    /// From 0, with no default.
    UpTo(u32),
    /// From 1.
    Count {
        default: u32,
        most: u32,
    },
}

impl Parameter {
    pub(crate) const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, description }
    }

    pub(crate) const fn text(name: &'static str, description: &'static str) -> Self {
        Self::new(name, Kind::Text, description)
    }
}

pub(crate) const RESOLUTIONS: [&str; 6] = ["1s", "1m", "5m", "15m", "1h", "1d"];
pub(crate) const RESOLUTION: Parameter =
    Parameter::new("resolution", Kind::OneOf(&RESOLUTIONS), "How long each candle lasts; 1m by default");

const PAIR: Parameter = Parameter::text("pair", "BASE/QUOTE, as mints or as quotes' symbols such as SOL");
const POOL: Parameter = Parameter::text("pool", "In this pool");
const MINT: Parameter = Parameter::text("mint", "With this mint on either side");
const TRADER: Parameter = Parameter::text("trader", "By this address, or a watched wallet's label");
const SINCE: Parameter = Parameter::text(
    "since",
    "From this time on: 2026-01-31, 2026-01-31T12:00:00Z, seconds since 1970, or an age such as 12h",
);
const UNTIL: Parameter = Parameter::text("until", "Before this time");
pub(crate) const SLOTS: Parameter =
    Parameter::text("slots", "In the inclusive range A..B; either end may be left out");
const VENUE: Parameter = Parameter::text("venue", "On this venue, such as pump_swap");
const SIDE: Parameter = Parameter::new(
    "side",
    Kind::OneOf(&["buy", "sell"]),
    "That buy or sell the base of pair, else mint, else their own base",
);
const MIN_AMOUNT: Parameter =
    Parameter::text("min_amount", "Of at least so many whole tokens of mint, or else of the base of pair");
const MAX_AMOUNT: Parameter = Parameter::text("max_amount", "Of at most so many");
const MIN_USD: Parameter = Parameter::text("min_usd", "Worth at least so many dollars");
const MAX_USD: Parameter = Parameter::text("max_usd", "Worth at most so many");

const FILTER: [(Parameter, Condition); 13] = [
    (PAIR, Condition::Pair),
    (POOL, Condition::Pool),
    (MINT, Condition::Mint),
    (TRADER, Condition::Trader),
    (SINCE, Condition::Time),
    (UNTIL, Condition::Time),
    (SLOTS, Condition::Slots),
    (VENUE, Condition::Venue),
    (SIDE, Condition::Side),
    (MIN_AMOUNT, Condition::Amount),
    (MAX_AMOUNT, Condition::Amount),
    (MIN_USD, Condition::Usd),
    (MAX_USD, Condition::Usd),
];

/// The commands' filter without the conditions `refused`, and then `more`.
pub(crate) fn filter_and(refused: &[Condition], more: &[Parameter]) -> Vec<Parameter> {
    let allowed = FILTER.iter().filter(|(_, condition)| !refused.contains(condition));
    allowed.map(|(parameter, _)| parameter).chain(more).copied().collect()
}

/// The values that a request gives.
#[derive(Clone, Default)]
pub(crate) struct Arguments(BTreeMap<&'static str, String>);

impl Arguments {
    /// A mistyped filter must not pass for none, so an unknown name is refused.
    pub(crate) fn parse(query: &str, known: &[Parameter]) -> Result<Self> {
        let mut arguments = Self::default();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            let Some(parameter) = known.iter().find(|parameter| parameter.name == name.replace('-', "_"))
            else {
                let names = Vec::from_iter(known.iter().map(|parameter| parameter.name)).join(", ");
                let names = if names.is_empty() { "none" } else { &names };
                return Err(Failure::bad_request(format_args!(
                    "unknown parameter {name:?}; this takes {names}"
                )));
            };
            if arguments.0.insert(parameter.name, value.into_owned()).is_some() {
                return Err(Failure::bad_request(format_args!("{} is given twice", parameter.name)));
            }
        }
        Ok(arguments)
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.0.insert(name, value.to_string());
        self
    }

    pub(crate) fn without(mut self, parameter: Parameter) -> Self {
        self.0.remove(parameter.name);
        self
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// `path` with these as its query.
    pub(crate) fn url(&self, path: &str) -> String {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(self.iter()).finish();
        if query.is_empty() { path.into() } else { format!("{path}?{query}") }
    }

    pub(crate) fn read<T, E: Display>(
        &self,
        parameter: Parameter,
        parse: impl FnOnce(&str) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        let parsed = self.0.get(parameter.name).map(|text| parse(text)).transpose();
        parsed.map_err(|cause| Failure::bad_request(format_args!("{}: {cause}", parameter.name)))
    }

    pub(crate) fn get<T: FromStr<Err: Display>>(&self, parameter: Parameter) -> Result<Option<T>> {
        self.read(parameter, str::parse)
    }

    pub(crate) fn flag(&self, parameter: Parameter) -> Result<bool> {
        let flag = self.read(parameter, |text| match text {
            "" | "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("expected true or false"),
        });
        Ok(flag?.unwrap_or(false))
    }

    /// The value of a [`Kind::OneOf`].
    pub(crate) fn choice(&self, parameter: Parameter) -> Result<&'static str> {
        let Kind::OneOf(choices) = parameter.kind else { unreachable!("{} has no choices", parameter.name) };
        let choice = self.read(parameter, |text| {
            choices
                .iter()
                .find(|choice| **choice == text)
                .ok_or_else(|| format!("expected one of: {}", choices.join(" ")))
        });
        Ok(choice?.unwrap_or(&choices[0]))
    }

    /// The value of a [`Kind::Count`].
    pub(crate) fn count(&self, parameter: Parameter) -> Result<u32> {
        let Kind::Count { default, most } = parameter.kind else {
            unreachable!("{} is no count", parameter.name)
        };
        let count = self.read(parameter, |text| {
            let count = text.parse().ok().filter(|count| (1..=most).contains(count));
            count.ok_or_else(|| format!("expected a number from 1 to {most}"))
        });
        Ok(count?.unwrap_or(default))
    }

    /// The value of a [`Kind::UpTo`].
    pub(crate) fn up_to(&self, parameter: Parameter) -> Result<Option<u32>> {
        let Kind::UpTo(most) = parameter.kind else { unreachable!("{} has no bound", parameter.name) };
        self.read(parameter, |text| {
            let number = text.parse::<u32>().ok().filter(|number| *number <= most);
            number.ok_or_else(|| format!("expected a number from 0 to {most}"))
        })
    }

    pub(crate) fn filter(&self, store: &Snapshot<'_>) -> Result<MarketFilter> {
        let mut filter = MarketFilter::default();
        (filter.pair, filter.pool) = (self.read(PAIR, filters::pair)?, self.get(POOL)?);
        (filter.mint, filter.slots) =
            (self.read(MINT, filters::mint)?, self.read(SLOTS, filters::slot_range)?);
        (filter.since, filter.until) = (self.read(SINCE, filters::time)?, self.read(UNTIL, filters::time)?);
        (filter.venue, filter.side) = (self.get(VENUE)?, self.get(SIDE)?);
        (filter.min_amount, filter.max_amount) = (self.get(MIN_AMOUNT)?, self.get(MAX_AMOUNT)?);
        (filter.min_usd, filter.max_usd) = (self.get(MIN_USD)?, self.get(MAX_USD)?);
        let unknown = |cause: String| Failure::bad_request(format_args!("{}: {cause}", TRADER.name));
        filter.trader = self.0.get(TRADER.name).map(|name| address_of(store, name, unknown)).transpose()?;
        filters::prepare(store, &mut filter, str::to_owned)?;
        Ok(filter)
    }
}

/// The wallet that a part of a path names.
pub(crate) fn wallet(store: &Snapshot<'_>, name: &str) -> Result<Pubkey> {
    address_of(store, name, Failure::not_found)
}

/// The address that `name` is, or that it is the label of.
fn address_of(store: &Snapshot<'_>, name: &str, unknown: impl FnOnce(String) -> Failure) -> Result<Pubkey> {
    // No label is an address.
    name.parse().or_else(|_| {
        let watched = kb_sol_engine::read::wallets(store)?;
        wallets::resolve(&watched, name).map_err(|cause| unknown(cause.to_string()))
    })
}

/// A part of a path.
pub(crate) fn segment<T: FromStr<Err: Display>>(what: &str, text: &str) -> Result<T> {
    text.parse().map_err(|cause| Failure::bad_request(format_args!("{what}: {cause}")))
}
