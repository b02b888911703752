//! The datasets of launches and graduations.

use kb_sol_engine::materialize::{Dataset, Derived, Graduation, Launch, LiquidityEvent, Pair, WRAPPED_SOL};
use kb_sol_engine::token::Tokens;
use kb_sol_engine::{Call, Diagnostic, Pubkey};

use super::instructions::{Declared, has_inner_calls_recorded, key, text};
use super::launchpads::{CREATIONS, Creation, MIGRATIONS, Migration};
use crate::layout::Reader;
use crate::venues::calls_under;

pub(super) struct Launches;

impl Dataset for Launches {
    type Row = Launch;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Launch>, Diagnostic> {
        CREATIONS.rows(transaction, |call, declared, args| Some([launch(transaction, call, declared, args)?]))
    }
}

fn launch(
    transaction: &Derived,
    call: Call<'_>,
    declared: &Declared<Creation>,
    mut args: Reader<'_>,
) -> Option<Launch> {
    let at = declared.shape;
    let quote_mint = at.quote_mint.and_then(|position| key(call, position)).unwrap_or(WRAPPED_SOL);
    let pair = Pair { base_mint: key(call, at.mint)?, quote_mint };
    let mut launch = Launch::new(
        call,
        transaction.context,
        declared.surface,
        pair,
        key(call, at.curve)?,
        key(call, at.payer)?,
    );
    launch.decimals = match at.has_decimals {
        true => Some(args.byte().ok()?),
        false => decimals(transaction, call, &launch.mint),
    };
    (launch.name, launch.symbol, launch.uri) = (text(&mut args)?, text(&mut args)?, text(&mut args)?);
    launch.creator = match at.creator {
        Some(position) => key(call, position)?,
        None => args.array().ok().filter(|bytes| *bytes != [0; 32]).map_or(launch.payer, Pubkey::from),
    };
    launch.config = at.config.and_then(|position| key(call, position));
    Some(launch)
}

fn decimals(transaction: &Derived, call: Call<'_>, mint: &Pubkey) -> Option<u8> {
    Tokens::as_of(&transaction.bundle, call.instruction(), &transaction.token_accounts).of_mint(mint).decimals
}

pub(super) struct Graduations;

impl Dataset for Graduations {
    type Row = Graduation;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Graduation>, Diagnostic> {
        MIGRATIONS.rows(transaction, |call, declared, _| {
            let graduation = graduation(transaction, call, declared)?;
            Some(has_created(transaction, call, &graduation.pool).then_some(graduation))
        })
    }
}

/// Pump.fun's `migrate` also succeeds, and does nothing, for a coin that has graduated already.
fn has_created(transaction: &Derived, call: Call<'_>, pool: &Pubkey) -> bool {
    if !has_inner_calls_recorded(transaction) {
        return transaction
            .bundle
            .balance_changes
            .iter()
            .any(|change| change.account == *pool && change.delta > 0);
    }
    let (under, _) = calls_under(call);
    under.iter().any(|callee| transaction.bundle.accounts_of(callee).any(|account| account.pubkey == *pool))
}

fn graduation(transaction: &Derived, call: Call<'_>, declared: &Declared<Migration>) -> Option<Graduation> {
    let at = declared.shape;
    let pair = Pair { base_mint: key(call, at.mints[0])?, quote_mint: key(call, at.mints[1])? };
    let (curve, pool) = (key(call, at.curve)?, key(call, at.pool)?);
    let mut graduation =
        Graduation::new(call, transaction.context, pair, (declared.surface, curve), (at.to, pool));

    // A launchpad may fill the pool in several steps.
    let (under, _) = calls_under(call);
    let is_own = |event: &&LiquidityEvent| {
        event.pool == pool && under.iter().any(|callee| callee.execution_index == event.execution_index)
    };
    let deposits = transaction.rows::<LiquidityEvent>().iter().filter(is_own);
    let sides = deposits
        .flat_map(|event| [(event.base_mint, event.base_amount), (event.quote_mint, event.quote_amount)]);
    let deposited = |mint: Pubkey| {
        let amounts = sides.clone().filter(|side| side.0 == Some(mint)).map(|side| side.1);
        amounts.reduce(|sum, amount| sum?.checked_add(amount?)).flatten()
    };
    [graduation.amount, graduation.quote_amount] = pair.mints().map(deposited);
    [graduation.decimals, graduation.quote_decimals] =
        pair.mints().map(|mint| decimals(transaction, call, &mint));
    Some(graduation)
}
