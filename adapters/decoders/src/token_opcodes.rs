//! The first byte of those token instructions that code, and not only a table, has to tell apart.

pub(crate) const INITIALIZE_ACCOUNT: u8 = 1;
pub(crate) const TRANSFER: u8 = 3;
pub(crate) const MINT_TO: u8 = 7;
pub(crate) const BURN: u8 = 8;
pub(crate) const CLOSE_ACCOUNT: u8 = 9;
pub(crate) const TRANSFER_CHECKED: u8 = 12;
pub(crate) const MINT_TO_CHECKED: u8 = 14;
pub(crate) const BURN_CHECKED: u8 = 15;
pub(crate) const INITIALIZE_ACCOUNT_2: u8 = 16;
pub(crate) const SYNC_NATIVE: u8 = 17;
pub(crate) const INITIALIZE_ACCOUNT_3: u8 = 18;
pub(crate) const TRANSFER_FEE_EXTENSION: u8 = 26;
/// The byte after [`TRANSFER_FEE_EXTENSION`].
pub(crate) const TRANSFER_CHECKED_WITH_FEE: u8 = 1;
pub(crate) const UNWRAP_LAMPORTS: u8 = 45;
pub(crate) const BATCH: u8 = 255;
