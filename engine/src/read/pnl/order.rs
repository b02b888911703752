//! The order of a slot's transactions where a source gives no positions: each starts from the balances that another left.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::steps::Step;
use crate::Pubkey;

/// A step's position, and an account's balance before and after it.
type Edge = (usize, u64, u64);

#[derive(Default)]
pub(super) struct BalanceOrder {
    /// What each token account held after the slots so far.
    balances: HashMap<Pubkey, u64>,
}

impl BalanceOrder {
    /// Slots must come in order.
    pub(super) fn arrange(&mut self, slot: &mut [Step]) {
        if slot.len() > 1 && slot.iter().any(|step| !step.has_position) {
            let ranks: HashMap<_, _> =
                self.order(slot).into_iter().map(|at| slot[at].place.signature).zip(0..).collect();
            slot.sort_by_key(|step| -> usize { ranks[&step.place.signature] });
        }
        self.balances
            .extend(slot.iter().flat_map(|step| &step.changes).map(|change| (change.account, change.after)));
    }

    /// Keeps each account's own order, and otherwise the given one.
    fn order(&self, slot: &[Step]) -> Vec<usize> {
        let mut edges = BTreeMap::<Pubkey, Vec<Edge>>::new();
        for (position, step) in slot.iter().enumerate() {
            step.changes.iter().for_each(|one| {
                edges.entry(one.account).or_default().push((position, one.before, one.after))
            });
        }
        let (mut followers, mut waits) = (vec![Vec::new(); slot.len()], vec![0_usize; slot.len()]);
        for (account, edges) in edges {
            for &[first, next] in
                path(&edges, self.balances.get(&account).copied().unwrap_or(0)).array_windows()
            {
                followers[first].push(next);
                waits[next] += 1;
            }
        }
        // Where two accounts disagree, the step that waits for the fewest goes first.
        let (mut left, mut order) = (BTreeSet::from_iter(waits.iter().copied().zip(0..)), Vec::new());
        while let Some((_, position)) = left.pop_first() {
            order.push(position);
            for &next in &followers[position] {
                if left.remove(&(waits[next], next)) {
                    waits[next] -= 1;
                    left.insert((waits[next], next));
                }
            }
        }
        order
    }
}

/// The steps as a path through every change of one account, by Hierholzer's method. A balance can recur, so the first
/// step that fits may lead to a dead end. Where transactions are missing, it is several paths.
fn path(edges: &[Edge], last_balance: u64) -> Vec<usize> {
    let (mut leaving, mut surplus) = (HashMap::<u64, VecDeque<_>>::new(), BTreeMap::<u64, i64>::new());
    for &(position, before, after) in edges {
        leaving.entry(before).or_default().push_back((position, after));
        *surplus.entry(before).or_default() += 1;
        *surplus.entry(after).or_default() -= 1;
    }
    let starts = surplus.iter().filter(|(_, surplus)| **surplus > 0).map(|(balance, _)| *balance);
    let mut starts = Vec::from_iter(starts);
    starts.sort_by_key(|start| *start != last_balance);
    let mut steps = Vec::new();
    for start in starts.into_iter().chain([last_balance]).chain(edges.iter().map(|edge| edge.1)) {
        let (mut stack, mut backwards) = (vec![(None, start)], Vec::new());
        while let Some(&(_, balance)) = stack.last() {
            match leaving.get_mut(&balance).and_then(VecDeque::pop_front) {
                Some((position, after)) => stack.push((Some(position), after)),
                None => backwards.extend(stack.pop().and_then(|(position, _)| position)),
            }
        }
        steps.extend(backwards.into_iter().rev());
    }
    steps
}
