//! A swap's fees, and the amounts that remain without them, from which every venue's price comes.

use kb_sol_engine::materialize::Leg;

use super::record::Record;

/// A fee is `None` if it is not known.
#[derive(Clone, Copy)]
pub(super) struct Fees {
    pub(super) lp: Option<u64>,
    pub(super) protocol: Option<u64>,
    pub(super) creator: Option<u64>,
    /// Whether the first two are in the input's token, and not the output's.
    pub(super) on_input: bool,
    pub(super) creator_on_input: bool,
    /// The part that is neither in the leg's input nor taken out of its output, as the trader settles it apart.
    pub(super) apart: u64,
    /// The input without fees, if the venue reports it.
    pub(super) priced_input: Option<u64>,
}

impl Fees {
    /// The LP, protocol and creator fees, all on one side.
    pub(super) fn new([lp, protocol, creator]: [Option<u64>; 3], on_input: bool) -> Self {
        Self { lp, protocol, creator, on_input, creator_on_input: on_input, apart: 0, priced_input: None }
    }

    /// The same from an event. Each is the sum of the fields that it names, and 0 if it names none.
    pub(super) fn of(event: Record<'_>, fields: [&str; 3], on_input: bool) -> Self {
        Self::new(fields.map(|names| event.sum(names)), on_input)
    }

    /// Sets the leg's fees and priced amounts, unless the fees are more than its amounts allow.
    pub(super) fn apply(self, leg: &mut Leg) {
        let parts =
            [(self.lp, self.on_input), (self.protocol, self.on_input), (self.creator, self.creator_on_input)];
        let within = |is_input: bool| {
            let fees = parts.iter().filter(|(_, on_input)| *on_input == is_input);
            let apart = if is_input == self.on_input { self.apart } else { 0 };
            fees.filter_map(|(fee, _)| fee.map(i128::from)).sum::<i128>() - i128::from(apart)
        };
        let input =
            self.priced_input.map_or_else(|| u64::try_from(i128::from(leg.input_amount) - within(true)), Ok);
        let output = u64::try_from(i128::from(leg.output_amount) + within(false));
        let (Ok(input), Ok(output)) = (input, output) else { return };
        let mint = |on_input| if on_input { leg.input.mint } else { leg.output.mint };
        (leg.fee_mint, leg.creator_fee_mint) = (
            self.lp.or(self.protocol).map(|_| mint(self.on_input)),
            self.creator.map(|_| mint(self.creator_on_input)),
        );
        (leg.lp_fee, leg.protocol_fee, leg.creator_fee) = (self.lp, self.protocol, self.creator);
        leg.priced_amounts = Some((input, output));
    }
}

/// The fee on the input of a constant-product pool that does not report it, given the reserves before the swap.
///
/// It is that of the one rate, among `basis_points`, that leaves an input which buys exactly `output`.
pub(super) fn constant_product_fee(
    [input, output]: [u64; 2],
    [input_reserve, output_reserve]: [u64; 2],
    basis_points: &[u16],
) -> Option<u64> {
    let cost = |output: u64| {
        let left = output_reserve.checked_sub(output).filter(|left| *left > 0)?;
        Some((u128::from(output) * u128::from(input_reserve)).div_ceil(left.into()))
    };
    // A swap for an exact output rounds its input up, and its fee once more.
    let fitting = cost(output)?.saturating_sub(1)..=cost(output.checked_add(1)?)?.saturating_add(1);
    let fees = basis_points.iter().map(|rate| (u128::from(input) * u128::from(*rate)).div_ceil(10_000));
    let mut fees = fees.filter(|fee| fitting.contains(&u128::from(input).saturating_sub(*fee)));
    let fee = fees.next()?;
    u64::try_from(fee).ok().filter(|_| fees.all(|other| other == fee))
}

/// The same for a concentrated-liquidity pool, given its liquidity and the root of the input's price after the swap.
///
/// Within one range of ticks the output settles the input without its fee. The rest counts only if it is a whole number
/// of basis points, which it is not after a swap across ranges, and if rounding cannot have made it so.
pub(super) fn concentrated_fee([input, output]: [u64; 2], root_after: f64, liquidity: f64) -> Option<u64> {
    let (sent, bought) = (input as f64, output as f64);
    let root_before = root_after + bought / liquidity;
    let basis_points = 1e4 * (1.0 - bought / (root_before * root_after) / sent);
    let (rate, rounding) = (basis_points.round(), 1e4 * (1.0 / bought + 2.0 / sent) + 1e-6);
    let is_whole =
        rounding < 0.1 && (basis_points - rate).abs() <= rounding && (1.0..=1000.0).contains(&rate);
    is_whole.then(|| (u128::from(input) * rate as u128).div_ceil(10_000) as u64)
}
