//! The first byte of those token instructions that code, and not only a table, has to tell apart.

pub const INITIALIZE_ACCOUNT: u8 = 1;
pub const TRANSFER: u8 = 3;
pub const APPROVE: u8 = 4;
pub const REVOKE: u8 = 5;
pub const SET_AUTHORITY: u8 = 6;
/// The byte after [`SET_AUTHORITY`] that gives a token account a new owner.
pub const ACCOUNT_OWNER: u8 = 2;
pub const MINT_TO: u8 = 7;
pub const BURN: u8 = 8;
pub const CLOSE_ACCOUNT: u8 = 9;
pub const TRANSFER_CHECKED: u8 = 12;
pub const APPROVE_CHECKED: u8 = 13;
pub const MINT_TO_CHECKED: u8 = 14;
pub const BURN_CHECKED: u8 = 15;
pub const INITIALIZE_ACCOUNT_2: u8 = 16;
pub const SYNC_NATIVE: u8 = 17;
pub const INITIALIZE_ACCOUNT_3: u8 = 18;
pub const TRANSFER_FEE_EXTENSION: u8 = 26;
/// The byte after [`TRANSFER_FEE_EXTENSION`].
pub const TRANSFER_CHECKED_WITH_FEE: u8 = 1;
/// More that follow [`TRANSFER_FEE_EXTENSION`], which pay out withheld fees.
pub const WITHDRAW_FROM_MINT: u8 = 2;
pub const WITHDRAW_FROM_ACCOUNTS: u8 = 3;
pub const CONFIDENTIAL_EXTENSION: u8 = 27;
/// Two that follow [`CONFIDENTIAL_EXTENSION`].
pub const CONFIDENTIAL_DEPOSIT: u8 = 5;
pub const CONFIDENTIAL_WITHDRAW: u8 = 6;
pub const UNWRAP_LAMPORTS: u8 = 45;
pub const PERMISSIONED_BURN_EXTENSION: u8 = 46;
/// Two that follow [`PERMISSIONED_BURN_EXTENSION`].
pub const PERMISSIONED_BURN: u8 = 1;
pub const PERMISSIONED_BURN_CHECKED: u8 = 2;
pub const BATCH: u8 = 255;
