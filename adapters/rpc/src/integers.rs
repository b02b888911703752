//! Small integers, in the spellings that are accepted for large ones. A tool that respells one respells them all.

use kb_sol_engine::canonical::U64;
use serde::{Deserialize, Deserializer, de};

pub(crate) struct Small<T>(pub(crate) T);

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Small<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let U64(value) = U64::deserialize(deserializer)?;
        value.try_into().map(Self).map_err(|_| de::Error::custom("the number is too large for this field"))
    }
}

pub(crate) fn small<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    Small::deserialize(deserializer).map(|Small(value)| value)
}

pub(crate) fn small_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Small(value)| value).collect())
}

pub(crate) fn optional_small<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<u64>,
{
    Ok(Option::deserialize(deserializer)?.map(|Small(value)| value))
}
