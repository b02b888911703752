//! Named values that a store remembers between runs.

use super::{OnConflict, Query, Result, Session};

/// The setting that names the cluster.
pub(crate) const GENESIS_HASH: &str = "genesis_hash";

crate::row! {
    struct Setting in "kb_sol_ops_settings" standalone {
        name: String,
        value: String,
    }
}

pub(crate) fn get(session: &mut dyn Session, name: &str) -> Result<Option<String>> {
    Ok(session.column(Query::of::<Setting>().equal(Setting::name, &name.to_owned()), Setting::value)?.pop())
}

pub(crate) fn set(session: &mut dyn Session, name: &str, value: &str) -> Result<()> {
    session.put([&Setting { name: name.into(), value: value.into() }], OnConflict::Update(1))
}

/// Gives the value that the setting then has.
pub(crate) fn set_if_absent(session: &mut dyn Session, name: &str, value: &str) -> Result<String> {
    session.put([&Setting { name: name.into(), value: value.into() }], OnConflict::Skip(1))?;
    Ok(get(session, name)?.unwrap_or_default())
}

/// Removes the settings whose names begin with `prefix`.
pub(crate) fn remove_starting(session: &mut dyn Session, prefix: &str) -> Result<()> {
    let mut names: Vec<String> = session.column(Query::of::<Setting>(), Setting::name)?;
    names.retain(|name| name.starts_with(prefix));
    session.remove(&Query::of::<Setting>().any_of(Setting::name, &names)).map(drop)
}
