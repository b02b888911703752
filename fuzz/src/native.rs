//! Input: a byte that picks a core program, one for the number of accounts, and an instruction's data.

use std::sync::LazyLock;

use kb_sol_engine::{Decoder, ExtractionBundle};
use kb_sol_testkit::builder::Tx;

use crate::decoding;

/// They come first among the built-in decoders.
const CORE_PROGRAMS: u8 = 7;

static DECODERS: LazyLock<Vec<Box<dyn Decoder>>> = LazyLock::new(kb_sol_decoders::built_in);
static BUNDLE: LazyLock<ExtractionBundle> = LazyLock::new(|| decoding::bundle(&Tx::new(1).call(5)));

pub fn check(input: &[u8]) {
    let [program, accounts, data @ ..] = input else { return };
    let decoder = DECODERS[usize::from(program % CORE_PROGRAMS)].as_ref();
    let mut bundle = BUNDLE.clone();
    let instruction = &mut bundle.instructions[0];
    instruction.program_id = decoder.programs()[0];
    instruction.account_indexes = (0..accounts % 16).map(|position| position % 10).collect();
    instruction.data = data.to_vec();
    decoding::decode(decoder, bundle.calls().next().expect("there is one"));
}
