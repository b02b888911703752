//! Which of one payer's hops belong to one swap.

use std::collections::{BTreeMap, BTreeSet};

use super::hops::{End, Hop};
use super::shares::{DUST, DUST_LAMPORTS, RENT_LAMPORTS};
use crate::Pubkey;
use crate::materialize::WRAPPED_SOL;

/// Hops that together turn one asset into one other, or into more of itself.
pub(super) struct Chain {
    /// Positions among the transaction's hops, in order.
    pub(super) hops: Vec<usize>,
    /// The sums over the hops that take the first asset, and over those that give the last.
    pub(super) input: End,
    pub(super) output: End,
}

impl Chain {
    pub(super) fn is_circular(&self) -> bool {
        self.input.token.mint == self.output.token.mint
    }

    fn new(all: &[Hop], mut hops: Vec<usize>, [first, last]: [Pubkey; 2]) -> Option<Self> {
        hops.sort_unstable();
        let total = |mint: Pubkey, end: fn(&Hop) -> End| {
            let ends = hops.iter().map(|hop| end(&all[*hop])).filter(|end| end.token.mint == mint);
            ends.reduce(|sum, end| End { amount: sum.amount + end.amount, ..sum })
        };
        Some(Self { input: total(first, |hop| hop.input)?, output: total(last, |hop| hop.output)?, hops })
    }
}

/// Splits `group` into chains. `gains` is what their payer gained of each mint in all, and `closes_away` whether it
/// closed an account of wrapped SOL into another's.
pub(super) fn of(
    all: &[Hop],
    group: &[usize],
    gains: &BTreeMap<Pubkey, i128>,
    closes_away: bool,
) -> Vec<Chain> {
    let gain = |mint: &Pubkey| gains.get(mint).copied().unwrap_or(0);
    let mints = |hop: usize| [all[hop].input.token.mint, all[hop].output.token.mint];
    // A route passes through a mint if the payer keeps, or adds, no more than dust of it.
    let is_dust = |mint: &Pubkey, got: i128| match *mint {
        WRAPPED_SOL if closes_away && (-RENT_LAMPORTS..0).contains(&gain(mint)) => true,
        WRAPPED_SOL => gain(mint).abs() <= DUST.of(got).min(DUST_LAMPORTS),
        _ => gain(mint).abs() <= DUST.of(got),
    };
    let is_passed = |mint: &Pubkey| {
        let ends = group.iter().map(|hop| all[*hop].output);
        let got: i128 = ends.filter(|end| end.token.mint == *mint).map(|end| end.amount).sum();
        got > 0 && group.iter().any(|hop| mints(*hop)[0] == *mint) && is_dust(mint, got)
    };
    let passed = BTreeSet::from_iter(group.iter().flat_map(|hop| mints(*hop)).filter(is_passed));

    let mut linked = Vec::<Vec<usize>>::new();
    for &hop in group {
        let meets = |other: &usize| {
            mints(hop).iter().any(|mint| passed.contains(mint) && mints(*other).contains(mint))
        };
        let joined = linked.extract_if(.., |hops| hops.iter().any(meets)).flatten().chain([hop]).collect();
        linked.push(joined);
    }

    // The branches of a split route have the same ends, and pay the same owner.
    let mut branches = BTreeMap::<_, Vec<usize>>::new();
    for mut hops in linked {
        hops.sort_unstable();
        let ends = |side: usize| {
            let ends = hops.iter().map(|hop| mints(*hop)[side]).filter(|mint| !passed.contains(mint));
            Vec::from_iter(BTreeSet::from_iter(ends))
        };
        let whole = match (&ends(0)[..], &ends(1)[..]) {
            ([first], [last]) => Some([*first, *last]),
            // An arbitrage gains little even of the mint that it starts from.
            ([], []) => {
                let mut inputs = hops.iter().map(|hop| mints(*hop)[0]);
                Some([inputs.find(|mint| gain(mint) != 0).unwrap_or(mints(hops[0])[0]); 2])
            }
            _ => None,
        };
        let payee = |last| {
            hops.iter().map(|hop| all[*hop].output).rfind(|end| end.token.mint == last).map(|end| end.owner)
        };
        match whole {
            Some(ends) => branches.entry((ends, payee(ends[1]))).or_default().extend(&hops),
            None => hops.iter().for_each(|hop| {
                branches.entry((mints(*hop), Some(all[*hop].output.owner))).or_default().push(*hop);
            }),
        }
    }
    let mut chains =
        Vec::from_iter(branches.into_iter().filter_map(|((ends, _), hops)| Chain::new(all, hops, ends)));
    chains.sort_by_key(|chain| chain.hops[0]);
    chains
}
