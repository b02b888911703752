//! The token catalog.

use std::collections::{BTreeMap, BTreeSet};

use crate::Pubkey;
use crate::aggregates::catalogs::TokenRow;
use crate::store::{self, Query, Result, Storage};

/// The decimals of those of `mints` that the catalog has them for.
pub fn decimals(storage: &dyn Storage, mints: &BTreeSet<Pubkey>) -> Result<BTreeMap<Pubkey, u8>> {
    let tokens = store::read(storage, |session| {
        session.fetch::<TokenRow>(&Query::of::<TokenRow>().any_of(TokenRow::mint, mints))
    })?;
    Ok(tokens.into_iter().filter_map(|token| Some((token.mint, token.decimals?))).collect())
}
