//! Lists of account names that many token instructions share.

pub(super) const MINT: &[&str] = &["mint"];
pub(super) const ON_MINT: &[&str] = &["mint", "authority"];
pub(super) const ON_ACCOUNT: &[&str] = &["account", "authority"];
pub(super) const ON_ACCOUNT_OF_MINT: &[&str] = &["account", "mint", "authority"];
pub(super) const CHECKED_TRANSFER: &[&str] = &["source", "mint", "destination", "authority"];
