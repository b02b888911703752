//! Connects to PostgreSQL and finds kb-sol's schema.
//!
//! Nothing here outlives a transaction, because behind a pooler the next one may run on another server connection.

use diesel::connection::CacheSize;
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::{Bool, Nullable, Text};
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::error::Result;
use crate::pool::Opened;

/// The schema where `search_path` finds kb-sol's tables, or else the one where it would create them. The two differ
/// for a role with a schema of its own name, which comes before `public`.
pub(super) const OWN_SCHEMA: &str = "coalesce((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
                                     WHERE c.oid = to_regclass('kb_sol_raw_transactions')), current_schema())::text";

define_sql_function!(fn current_setting(name: Text) -> Text);
define_sql_function!(fn set_config(name: Text, value: Text, is_local: Bool) -> Text);

pub(super) fn open(url: &str) -> ConnectionResult<Opened<PgConnection>> {
    #[cfg(feature = "bundled-postgres")]
    let url = &super::system_paths::complete(url);
    let mut connection = PgConnection::establish(url)?;
    // A prepared statement lives on the connection. It also keeps the scan that suited an empty table.
    connection.set_prepared_statement_cache_size(CacheSize::Disabled);
    Ok(Opened { connection, is_outdated: Box::new(|| false) })
}

/// Runs `work`, within the caller's transaction, with kb-sol's schema as the whole `search_path`.
pub(super) fn in_own_schema<T>(
    conn: &mut PgConnection,
    work: impl FnOnce(&mut PgConnection) -> Result<T>,
) -> Result<T> {
    let own = sql::<Nullable<Text>>(&format!("quote_ident({OWN_SCHEMA})"));
    let (own, before): (Option<String>, String) =
        diesel::select((own, current_setting("search_path"))).get_result(conn)?;
    let set = |conn: &mut _, path: &str| diesel::select(set_config("search_path", path, true)).execute(conn);
    set(conn, own.as_ref().unwrap_or(&before))?;
    let result = work(conn);
    // On a lent connection, the transaction goes on as its owner's.
    let restored = set(conn, &before);
    result.and_then(|value| Ok(restored.map(|_| value)?))
}

/// Logs hold any Unicode text, and one character that the database lacks would stop a whole run.
pub(super) fn require_utf8(conn: &mut PgConnection) -> Result<()> {
    let encoding: String = diesel::select(current_setting("server_encoding")).get_result(conn)?;
    if encoding == "UTF8" {
        return Ok(());
    }
    let message = format!(
        "the database's encoding is {encoding}, and kb-sol needs UTF8; make one with `createdb --encoding=UTF8 \
         --locale=C --template=template0 NAME`, and copy any tables to it with pg_dump"
    );
    Err(StoreError::new(StoreErrorKind::Unavailable, message).into())
}
