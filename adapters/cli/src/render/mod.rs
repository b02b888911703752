//! Transactions and rows as people read them.

mod activity;
mod call_tree;
mod changes;
mod events;
mod history;
mod launches;
mod markets;
mod pnl;
mod swaps;
mod table;
mod tokens;
mod top;
mod transaction;
pub(crate) mod usd;

use anstyle::{AnsiColor, Style};

pub(crate) use activity::activity;
pub(crate) use changes::ChangeTable;
pub(crate) use history::history;
pub(crate) use markets::MarketRow;
pub(crate) use pnl::{pnl, pnl_records};
pub(crate) use table::table;
pub(crate) use transaction::TransactionView;
pub(crate) use usd::DOLLARS_ADVICE;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
const NAME: Style = AnsiColor::Cyan.on_default().bold();
const HEADING: Style = Style::new().bold();
