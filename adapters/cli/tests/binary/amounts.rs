//! Amounts in plain SQL.

use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::TestDatabase;

use crate::{run, run_on};

kb_sol_testkit::on_both_backends!(
    amounts_compare_sort_and_add_as_numbers,
    an_amount_from_2_to_the_63_up_is_never_rounded
);

const CHANGES: &str = "kb_sol_core_balance_changes WHERE mint IS NOT NULL";

fn store_gifts(db: &TestDatabase, amounts: &[u64]) {
    let gifts =
        amounts.iter().zip(1..).map(|(amount, n)| Tx::new(n).token("post", 1, 50, 60, *amount).json());
    run_on(db, &["ingest", "-"], &Vec::from_iter(gifts).join("\n")).exits(0);
}

fn amounts_compare_sort_and_add_as_numbers(db: &TestDatabase) {
    store_gifts(db, &[9, 2_000_000_000, 10]);
    assert_eq!(db.count(&format!("{CHANGES} AND delta > 1000000000")), 1);
    assert_eq!(db.column(&format!("SELECT delta FROM {CHANGES} ORDER BY delta")), ["9", "10", "2000000000"]);
    let totals = ["MAX", "SUM"]
        .map(|total| db.rows(&format!("SELECT {total}(post_amount) AS total FROM {CHANGES}")).remove(0));
    assert_eq!(totals.map(|row| row["total"].as_u64()), [Some(2_000_000_000), Some(2_000_000_019)]);
}

fn an_amount_from_2_to_the_63_up_is_never_rounded(db: &TestDatabase) {
    let amounts = [7, (1 << 63) + 1, 9_999_999_999_999_999_999, u64::MAX];
    store_gifts(db, &amounts);
    let sorted =
        db.column(&format!("SELECT CAST(post_amount AS TEXT) AS amount FROM {CHANGES} ORDER BY post_amount"));
    assert_eq!(Vec::from_iter(sorted.iter().map(|text| text.parse::<u64>().unwrap())), amounts);
    assert_eq!(db.count(&format!("{CHANGES} AND post_amount > 1000")), 3);

    let total = amounts.iter().copied().map(u128::from).sum::<u128>().to_string();
    assert_eq!(run(db, &["wallet", "show", &key(60), "--json"]).exits(0).json()["net"][0]["delta"], total);
    let sum = format!(
        "SELECT CAST(SUM(delta) AS TEXT) AS total FROM kb_sol_core_owner_activity WHERE owner = '{}'",
        key(60)
    );
    match db.try_rows(&sum) {
        Ok(rows) => assert_eq!(rows[0]["total"], total),
        Err(error) => assert!(!db.is_postgres() && error.to_string().contains("overflow"), "{error}"),
    }

    let fortune = Tx::new(9).with("/meta/preBalances/2", u64::MAX).with("/meta/postBalances/2", 0);
    run_on(
        db,
        &["ingest", "-"],
        &fortune.with("/meta/preBalances/3", 0).with("/meta/postBalances/3", u64::MAX).json(),
    )
    .exits(0);
    assert_eq!(
        run(db, &["wallet", "show", &key(3), "--json"]).exits(0).json()["net"][0]["delta"],
        format!("-{}", u64::MAX)
    );
}
