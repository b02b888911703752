//! Prints the made-up market's transactions from one number up to another, for the browser tests.

fn main() {
    let number = |position| {
        std::env::args().nth(position).and_then(|text| text.parse().ok()).expect("usage: market FROM TO")
    };
    print!("{}", kb_sol_testkit::market::lines(number(1)..number(2)));
}
