//! Names, symbols and multipliers in the instructions of Metaplex and Token-2022.

use kb_sol_engine::materialize::MetadataEvent;
use kb_sol_testkit::launches::{METAPLEX, set_field, set_multiplier, texts};

use crate::*;

type Change = (Option<Pubkey>, Option<Pubkey>, Option<String>, Option<String>);

fn changes(script: Script) -> Vec<Change> {
    let change = |event: MetadataEvent| (event.mint, event.metadata_account, event.name, event.symbol);
    rows_of(&script.finish(1)).into_iter().map(change).collect()
}

#[test]
fn each_of_metaplexs_creations_and_updates_is_read() {
    let update = "_ _ _ coin account";
    let with_authority = [&[50, 1, 1][..], &[7; 32], &[1]].concat();
    let cases: [(&[u8], &str); 10] = [
        (&[0], "account coin"),
        (&[16], "account coin"),
        (&[33], "account coin"),
        (&[42, 0], "account _ coin"),
        (&[1, 1], "account"),
        (&[15, 1], "account"),
        (&[50, 0, 0, 1], update),
        (&with_authority, update),
        (&[50, 4, 1], update),
        (&[50, 6, 1], update),
    ];
    for (head, accounts) in cases {
        let script =
            Script::new("user").call(METAPLEX, accounts, &[head, &texts(&["Coin\0\0", "C", "uri"])].concat());
        let mint = accounts.contains("coin").then(|| key("coin"));
        assert_eq!(
            changes(script.clone()),
            [(mint, Some(key("account")), Some("Coin".into()), Some("C".into()))]
        );
        assert_eq!(rows_of::<MetadataEvent>(&script.finish(1).failing_at(0)), []);
    }
    for leaves_the_text in [&[15, 0, 0, 0, 0][..], &[50, 0, 0, 0], &[50, 2, 0], &[49, 0], &[]] {
        assert_eq!(changes(Script::new("user").call(METAPLEX, update, leaves_the_text)), []);
    }
}

#[test]
fn token_2022_sets_both_at_first_and_then_one_at_a_time() {
    let initialize =
        anchor("spl_token_metadata_interface:initialize_account", &[&texts(&["Coin", "C", "uri"])]);
    let script = Script::new("user").call(TOKEN_2022, "coin user coin user", &initialize).end();
    let script = [(0, "Other"), (1, "O"), (2, "uri")]
        .into_iter()
        .fold(script, |script, (field, text)| set_field(script, "coin", field, text));
    let change = |name: Option<&str>, symbol: Option<&str>| {
        (Some(key("coin")), None, name.map(String::from), symbol.map(String::from))
    };
    assert_eq!(
        changes(script),
        [change(Some("Coin"), Some("C")), change(Some("Other"), None), change(None, Some("O"))]
    );
}

#[test]
fn a_multiplier_is_read_with_its_time() {
    let initialize = [&[43, 0][..], &[0; 32], &2.5_f64.to_le_bytes()].concat();
    let script =
        set_multiplier(Script::new("user").call(TOKEN_2022, "coin", &initialize).end(), "coin", 10.0, 77);
    let read = rows_of::<MetadataEvent>(&script.finish(1))
        .into_iter()
        .map(|event| (event.multiplier, event.effective_time));
    assert_eq!(Vec::from_iter(read), [(Some(2.5), None), (Some(10.0), Some(77))]);
}
