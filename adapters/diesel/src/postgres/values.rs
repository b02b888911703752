//! Our SQL types in PostgreSQL's binary format.

use std::io::Write;

use diesel::deserialize::{self, FromSql};
use diesel::pg::data_types::PgNumeric;
use diesel::pg::{Pg, PgValue};
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{Array, Numeric, SmallInt};

use crate::sql_types::{Amount, Document, IndexList, Indexes, Instant, Integer, JsonText, Moment};

/// NUMERIC's digits are in this base.
const BASE: u128 = 10_000;
const JSONB_VERSION: u8 = 1;
/// PostgreSQL counts from 2000.
const EPOCH_MICROSECONDS: i64 = 946_684_800_000_000;

impl ToSql<Amount, Pg> for Integer {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        let quotients = std::iter::successors(Some(self.0.unsigned_abs()), |rest| Some(rest / BASE));
        let mut digits: Vec<_> =
            quotients.take_while(|rest| *rest > 0).map(|rest| (rest % BASE) as i16).collect();
        digits.reverse();
        let (weight, scale) = (digits.len().saturating_sub(1) as i16, 0);
        let numeric = if self.0 < 0 {
            PgNumeric::Negative { weight, scale, digits }
        } else {
            PgNumeric::Positive { weight, scale, digits }
        };
        ToSql::<Numeric, Pg>::to_sql(&numeric, &mut out.reborrow())
    }
}

impl FromSql<Amount, Pg> for Integer {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        let (sign, weight, digits) = match PgNumeric::from_sql(value)? {
            PgNumeric::Positive { weight, scale: 0, digits } => (1, weight, digits),
            PgNumeric::Negative { weight, scale: 0, digits } => (-1, weight, digits),
            _ => return Err("an amount is not an integer".into()),
        };
        // Trailing zero digits are left out.
        let mut digits = digits.into_iter().chain(std::iter::repeat(0)).take(usize::try_from(weight)? + 1);
        let magnitude =
            digits.try_fold(0i128, |sum, digit| sum.checked_mul(BASE as i128)?.checked_add(digit.into()));
        Ok(Self(sign * magnitude.ok_or("an amount is too large")?))
    }
}

impl ToSql<Document, Pg> for JsonText<'_> {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        out.write_all(&[JSONB_VERSION])?;
        out.write_all(self.0.as_bytes())?;
        Ok(IsNull::No)
    }
}

impl FromSql<Document, Pg> for JsonText<'_> {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        let text = value.as_bytes().strip_prefix(&[JSONB_VERSION]).ok_or("JSONB has an unknown version")?;
        Ok(Self(str::from_utf8(text)?.to_owned().into()))
    }
}

impl ToSql<Indexes, Pg> for IndexList<'_> {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        let wide: Vec<i16> = self.0.iter().copied().map(i16::from).collect();
        ToSql::<Array<SmallInt>, Pg>::to_sql(&wide, &mut out.reborrow())
    }
}

impl FromSql<Indexes, Pg> for IndexList<'_> {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        let wide: Vec<i16> = FromSql::<Array<SmallInt>, Pg>::from_sql(value)?;
        Ok(Self(wide.into_iter().map(u8::try_from).collect::<Result<_, _>>()?))
    }
}

impl ToSql<Instant, Pg> for Moment {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        out.write_all(&(self.0.as_microsecond() - EPOCH_MICROSECONDS).to_be_bytes())?;
        Ok(IsNull::No)
    }
}
