use std::collections::BTreeMap;
use std::fs;

use kb_sol_decoders::{IdlDecoder, IdlError, built_in};
use kb_sol_engine::{Call, Decoded, Decoder, ExtractionBundle, Outcome, Pubkey};
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_testkit::{corpus, files_under};

use crate::native::NAMES;

/// The programs of the IDLs that name none.
const LEGACY: [(&str, Pubkey); 2] = [
    ("meteora_damm_v1", Pubkey::constant("Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB")),
    ("orca_whirlpool", Pubkey::constant("whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc")),
];

/// One for each signature.
fn bundles() -> Vec<ExtractionBundle> {
    let read = |path: std::path::PathBuf| Reader::open(&path, ReadOptions::default()).unwrap();
    let sightings = files_under(&corpus("rpc")).into_iter().flat_map(read);
    let bundles = sightings.map(|seen| seen.unwrap().transaction.extract().unwrap());
    bundles.map(|bundle| (bundle.signature, bundle)).collect::<BTreeMap<_, _>>().into_values().collect()
}

#[derive(Debug, Default)]
struct Tally {
    decoded: usize,
    unknown: usize,
    malformed: usize,
    announced: usize,
    /// Of the instructions that ran to their end, those that did not decode.
    missed: usize,
    remarks: BTreeMap<String, usize>,
}

impl Tally {
    /// Counts, and prints the counts with whatever did not simply decode.
    fn of(label: &str, decoder: &dyn Decoder, bundles: &[ExtractionBundle]) -> Self {
        let mut tally = Self::default();
        let calls = bundles.iter().flat_map(ExtractionBundle::calls);
        for call in calls.filter(|call| decoder.programs().contains(call.program_id())) {
            tally.add(call, decoder.decode(call));
        }
        let Self { decoded, unknown, malformed, announced, .. } = tally;
        println!("{label}: {decoded} decoded, {unknown} unknown, {malformed} malformed, {announced} events");
        tally.remarks.iter().for_each(|(remark, count)| println!("    {count:5} {remark}"));
        tally
    }

    fn add(&mut self, call: Call<'_>, decoded: Decoded) {
        let outcome = call.instruction().outcome;
        self.missed += usize::from(outcome == Outcome::Succeeded && !matches!(decoded, Decoded::Events(_)));
        let mut remark = |text| *self.remarks.entry(text).or_default() += 1;
        match decoded {
            Decoded::Events(events) => {
                self.decoded += 1;
                for event in events {
                    self.announced += usize::from(event.payload.get("fields").is_some());
                    let marks = ["partial", "trailing"].into_iter();
                    for mark in marks.filter(|mark| event.payload.get(mark).is_some()) {
                        remark(format!("{} {mark}", event.name));
                    }
                }
            }
            Decoded::Malformed(reason) => {
                self.malformed += 1;
                remark(format!("malformed ({outcome}): {reason}"));
            }
            _ => {
                // Sixteen bytes reach through the tag of a self-CPI to the event's discriminator.
                self.unknown += 1;
                let start: String = call.data().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
                remark(format!("unknown ({outcome}): {start}"));
            }
        }
    }
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_core_instruction_that_succeeded_decodes() {
    let bundles = bundles();
    for decoder in built_in().iter().filter(|decoder| NAMES.contains(&decoder.name())) {
        let tally = Tally::of(decoder.name(), decoder.as_ref(), &bundles);
        let is_in_corpus = decoder.name() != "address_lookup_table";
        assert_eq!((tally.decoded > 0, tally.missed), (is_in_corpus, 0), "{}", decoder.name());
    }
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_idl_loads_or_is_refused_with_the_reason() {
    let bundles = bundles();
    let mut tallies = BTreeMap::new();
    for path in files_under(&corpus("idl")) {
        let (stem, json) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let program = LEGACY.iter().find(|(name, _)| *name == stem).map(|(_, program)| *program);
        let refusal = IdlDecoder::from_json(&json, None).err();
        if stem == "raydium_amm_v4" {
            assert!(matches!(refusal, Some(IdlError::NotAnchor(_))), "{refusal:?}");
            continue;
        }
        assert_eq!(refusal, program.map(|_| IdlError::NeedsProgramId), "{stem}");
        let decoder = IdlDecoder::from_json(&json, program).unwrap();
        tallies.insert(stem.to_owned(), Tally::of(stem, &decoder, &bundles));
    }
    assert_eq!(tallies.len(), 10);
    for (stem, tally) in &tallies {
        // These two programs have run instructions or sent events that their IDLs lack.
        let is_incomplete = ["meteora_damm_v2", "orca_whirlpool"].contains(&stem.as_str());
        assert_eq!((tally.unknown > 0, tally.malformed), (is_incomplete, 0), "{stem}");
        assert!(tally.decoded > 0 || stem == "raydium_launchlab", "{stem}");
    }
    assert!(tallies["pump"].announced > 0);
    assert_eq!(tallies["pump"].remarks["TradeEvent partial"], tallies["pump"].announced);
}
