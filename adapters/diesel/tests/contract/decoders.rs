//! Decoders and a venue for the tests of the later stages.

use kb_sol_engine::materialize::{Leg, RouteSummary, Swaps, Token, TokenAccount, UNKNOWN_MINT, Venue};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    Call, CoreExtractionSelectionFilter as Filter, Decoded, DecodedEvent, Decoder, Diagnostic, Pipeline,
    Pubkey, Report, StageReport, StageRunner,
};
use kb_sol_testkit::builder::{Tx, key};
use serde_json::json;

pub(crate) fn pubkey(n: u8) -> Pubkey {
    key(n).parse().unwrap()
}

#[derive(Clone)]
pub(crate) struct Probe {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) programs: Vec<Pubkey>,
    pub(crate) width: u8,
    pub(crate) decode: fn(Call<'_>) -> Decoded,
}

/// A decoder of the key at `index`. It does not know the tag 0, and names other instructions after their tag.
pub(crate) fn probe(name: &'static str, version: &'static str, index: u8) -> Probe {
    let decode = |call: Call<'_>| match call.data().first() {
        Some(0) => Decoded::Unknown,
        tag => Decoded::Events(vec![
            DecodedEvent::new(format!("tag{}", tag.unwrap_or(&0)), json!({"logs": call.logs().count()})),
            DecodedEvent::new("second", json!("a\0b")),
        ]),
    };
    Probe { name, version, programs: vec![pubkey(index + 1)], width: 1, decode }
}

impl Decoder for Probe {
    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> &str {
        self.version
    }

    fn surface(&self) -> &str {
        self.name
    }

    fn programs(&self) -> &[Pubkey] {
        &self.programs
    }

    fn discriminator_width(&self) -> u8 {
        self.width
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        (self.decode)(call)
    }
}

/// The pool whose amounts are single base units.
pub(crate) const DUST_POOL: u8 = 35;

/// Its data spells a swap out: the pool, the two mints and the two amounts. Mint 50 is known only from the
/// document's lists, and any other has its number modulo 4 as decimals.
impl Venue for Probe {
    fn name(&self) -> &str {
        Decoder::name(self)
    }

    fn version(&self) -> &str {
        Decoder::version(self)
    }

    fn programs(&self) -> &[Pubkey] {
        Decoder::programs(self)
    }

    fn swaps(&self, call: Call<'_>, listed: &[TokenAccount]) -> Result<Swaps, Diagnostic> {
        let &[pool, input, output, input_amount, output_amount] = call.data() else {
            return Err(Diagnostic::new("unresolved_swap", "it is not five bytes"));
        };
        let token = |n| match n {
            50 => {
                listed.first().map(|account| account.token).ok_or(Diagnostic::new(UNKNOWN_MINT, "unlisted"))
            }
            51 => Ok(Token { mint: pubkey(n), decimals: listed.first().map(|_| 6), program: None }),
            _ => Ok(Token { mint: pubkey(n), decimals: Some(n % 4), program: None }),
        };
        let (input, output, trader) = (token(input)?, token(output)?, Some(pubkey(1)));
        let unit = if pool == DUST_POOL { 1 } else { u64::MAX / 255 };
        let [input_amount, output_amount] = [input_amount, output_amount].map(|n| unit * u64::from(n));
        let (input, output) = ((input, input_amount), (output, output_amount));
        let mut trade = Leg::new(pubkey(pool), pubkey(1), input, output);
        (trade.trader, trade.received_amount) = (trader, Some(output_amount));
        let mut route = RouteSummary::new(trader, input, output);
        route.is_fully_covered = true;
        let mut swaps = Swaps::from(trade);
        swaps.route = Some(route);
        Ok(swaps)
    }
}

pub(crate) fn runner(store: &impl Storage, probes: &[Probe]) -> StageRunner {
    StageRunner::for_decoders(store, probes.iter().map(|probe| Box::new(probe.clone()) as _).collect())
        .unwrap()
}

pub(crate) fn decode(store: &impl Storage, probes: &[Probe]) -> StageReport {
    runner(store, probes).run(store, Filter::default()).unwrap()
}

/// A pipeline with the key at index 5 as the venue.
pub(crate) fn with_venue() -> Pipeline {
    let venue = probe("dex", "1", 5);
    Pipeline::new().with_decoders([Box::new(venue.clone()) as _]).with_venues([Box::new(venue) as _])
}

/// Does all the work that is pending after extraction.
pub(crate) fn catch_up(store: &dyn Storage, pipeline: &Pipeline) -> Report {
    let mut total = Report::default();
    pipeline.register(store).unwrap();
    let mut add = |report| {
        total += report;
        true
    };
    pipeline.catch_up(store, Filter::default(), &mut add).unwrap();
    while pipeline.refresh(store).unwrap() {}
    total
}

pub(crate) fn materialize(store: &impl Storage) -> StageReport {
    crate::extract(store);
    catch_up(store, &with_venue()).materialization
}

/// The start of a day. The tests give times from it.
pub(crate) const MIDNIGHT: i64 = 1_700_006_400;

pub(crate) fn swap(n: u32, slot: u64, time: Option<i64>, data: [u8; 5]) -> Tx {
    Tx::new(n).with("/slot", slot).with("/blockTime", time.map(|time| MIDNIGHT + time)).call_with(5, &data)
}
