use kb_sol_engine::Decoded;
use serde_json::json;

use super::{NAMES, decoder};
use crate::{decode, key, malformed, only_event};

#[test]
fn each_program_has_its_surface_and_its_discriminator_width() {
    for (name, width) in NAMES.into_iter().zip([4, 1, 1, 1, 1, 0, 4]) {
        assert_eq!((decoder(name).surface(), decoder(name).discriminator_width()), (name, width));
    }
}

#[test]
fn trailing_bytes_are_kept_and_missing_accounts_are_marked() {
    let (_, payload) = only_event(decode(decoder("spl_token").as_ref(), &[key(1)], &[5, 1, 2, 3]));
    assert_eq!(
        payload,
        json!({"accounts": {"source": key(1)}, "args": {}, "trailing": "AQID", "partial": true})
    );
}

#[test]
fn data_that_the_program_would_refuse_is_malformed() {
    let cases: [(_, &[u8], _); 6] = [
        ("spl_token", &[3], "transfer.amount: the data ends too soon"),
        ("spl_token", &[6, 0, 2], "set_authority.new_authority: 2 is neither 0 nor 1"),
        ("token_2022", &[29, 7, 0, 1], "reallocate.extension_types: the data ends too soon"),
        ("memo", &[0xff], "memo.text: the text is not UTF-8"),
        (
            "system",
            &[&[11, 0, 0, 0][..], &[0xff; 60]].concat(),
            "transfer_with_seed.seed: the data ends too soon",
        ),
        (
            "address_lookup_table",
            &[&[2, 0, 0, 0][..], &[0xff; 60]].concat(),
            "extend_lookup_table.new_addresses.1: the data ends too soon",
        ),
    ];
    for (name, data, reason) in cases {
        assert_eq!(decode(decoder(name).as_ref(), &[], data), malformed(reason));
    }
}

#[test]
fn data_without_a_whole_tag_is_unknown() {
    for (name, data) in
        [("system", &[2, 0][..]), ("system", &[2, 0, 0, 1]), ("spl_token", &[]), ("token_2022", &[26])]
    {
        assert_eq!(decode(decoder(name).as_ref(), &[], data), Decoded::Unknown);
    }
}

#[test]
fn every_program_of_a_built_in_decoder_has_a_title_and_no_other_has() {
    let title = |name| kb_sol_decoders::program_title(&decoder(name).programs()[0]);
    assert_eq!([title("token_2022"), title("pump_fun")], [Some("Token-2022"), Some("Pump.fun")]);
    for decoder in kb_sol_decoders::built_in() {
        assert!(
            decoder.programs().iter().all(|id| kb_sol_decoders::program_title(id).is_some()),
            "{}",
            decoder.name()
        );
    }
    assert_eq!(kb_sol_decoders::program_title(&key(1)), None);
}
