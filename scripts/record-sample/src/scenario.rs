//! What the sample's wallets do, slot by slot.

use solana_address::Address;
use solana_address_lookup_table_interface::instruction::{create_lookup_table, extend_lookup_table};
use solana_compute_budget_interface::ComputeBudgetInstruction;
use solana_ed25519_program::new_ed25519_instruction_with_signature;
use solana_instruction::{AccountMeta, Instruction};
use solana_keypair::Keypair;
use solana_signer::Signer;
use solana_system_interface::instruction::transfer;
use spl_token_2022_interface::extension::ExtensionType;

use crate::{
    chain::{Chain, Landed},
    relay,
    token::{Mint, TOKEN, TOKEN_2022, WRAPPED_SOL},
};

const SOL: u64 = 1_000_000_000;
const MEMO: Address = Address::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");

pub fn run() -> Vec<Landed> {
    let wallets = [1, 2, 3, 4].map(keypair);
    let mut chain = Chain::new(&[(wallets[0].pubkey(), 100 * SOL)]);

    sol_transfers(&mut chain, &wallets);
    let coin = spl_token(&mut chain, &wallets);
    let taxed = token_2022_with_fee(&mut chain, &wallets);
    token_2022_without_fee(&mut chain, &wallets);
    wrapped_sol(&mut chain, &wallets);
    lookup_table(&mut chain, &wallets, &coin, &taxed);
    failures(&mut chain, &wallets, &coin);
    nested_calls(&mut chain, &wallets, &coin, &taxed);
    unusual_records(&mut chain, &wallets, &coin, &taxed);
    account_changes(&mut chain, &wallets, &coin);
    chain.finish()
}

/// Alice, Bob, Carol and Dave.
type Wallets = [Keypair; 4];

fn keypair(seed: u8) -> Keypair {
    Keypair::new_from_array([seed; 32])
}

fn addresses(wallets: &Wallets) -> [Address; 4] {
    wallets.each_ref().map(Keypair::pubkey)
}

fn memo(signer: Address, text: &str) -> Instruction {
    Instruction::new_with_bytes(MEMO, text.as_bytes(), vec![AccountMeta::new_readonly(signer, true)])
}

fn sol_transfers(chain: &mut Chain, wallets: &Wallets) {
    let ([alice, bob, carol, _], [a, b, c, d]) = (wallets, addresses(wallets));
    chain.next_slot();
    chain.send(&[alice], &[transfer(&a, &b, 20 * SOL)]);
    chain.send_v0(&[alice], &[transfer(&a, &c, 10 * SOL)], &[]);
    let limit = ComputeBudgetInstruction::set_compute_unit_limit(20_000);
    let price = ComputeBudgetInstruction::set_compute_unit_price(125_000);
    chain.send(&[bob], &[limit, price, transfer(&b, &d, 2 * SOL)]);

    chain.next_slot();
    chain.send(&[alice, carol], &[transfer(&c, &d, SOL / 2)]);
    chain.send(&[bob], &[transfer(&b, &c, SOL / 4), memo(b, "Café für zwei, ありがとう ☕")]);
}

fn spl_token(chain: &mut Chain, wallets: &Wallets) -> Mint {
    let ([alice, bob, ..], [a, b, c, _]) = (wallets, addresses(wallets));
    let key = keypair(10);
    let mint = Mint { program: TOKEN, address: key.pubkey(), decimals: 6 };
    chain.next_slot();
    chain.send(&[alice, &key], &[mint.allocate(chain, a, &[]), mint.initialize(a)]);
    chain.send(&[alice], &[mint.open(a, a), mint.open(a, b), mint.open(a, c)]);
    chain.send(&[alice], &[mint.mint_to(a, a, mint.units(1_000))]);

    chain.next_slot();
    chain.send(&[alice], &[mint.transfer(a, b, mint.units(250))]);
    chain.send_v0(&[bob], &[mint.transfer_checked(b, c, mint.units(25) / 2)], &[]);
    chain.send(&[alice], &[mint.burn(a, mint.units(50))]);
    mint
}

fn token_2022_with_fee(chain: &mut Chain, wallets: &Wallets) -> Mint {
    let ([alice, bob, ..], [a, b, ..]) = (wallets, addresses(wallets));
    let key = keypair(11);
    let mint = Mint { program: TOKEN_2022, address: key.pubkey(), decimals: 9 };
    chain.skip_slots(1);
    let allocate = mint.allocate(chain, b, &[ExtensionType::TransferFeeConfig]);
    chain
        .send(&[bob, &key], &[allocate, mint.charge_transfer_fee(b, 100, mint.units(5)), mint.initialize(b)]);
    chain.send(&[bob], &[mint.open(b, b), mint.open(b, a)]);
    chain.send(&[bob], &[mint.mint_to(b, b, mint.units(5_000))]);

    chain.next_slot();
    chain.send(&[bob], &[mint.transfer_checked(b, a, mint.units(200))]);
    chain.send(&[alice], &[mint.burn(a, mint.units(8))]);
    chain.send(&[bob], &[mint.collect_fees(b, a)]);
    mint
}

/// A mint with a transfer fee refuses the unchecked transfer, so showing that takes a second mint.
fn token_2022_without_fee(chain: &mut Chain, wallets: &Wallets) {
    let ([_, _, carol, dave], [_, _, c, d]) = (wallets, addresses(wallets));
    let key = keypair(12);
    let mint = Mint { program: TOKEN_2022, address: key.pubkey(), decimals: 0 };
    chain.next_slot();
    let allocate = mint.allocate(chain, c, &[]);
    chain.send(&[carol, &key], &[allocate, mint.initialize(c), mint.open(c, c), mint.mint_to(c, c, 10)]);
    chain.send(&[carol], &[mint.open(c, d), mint.transfer(c, d, 3)]);
    chain.send(&[dave], &[mint.burn(d, 3), mint.close(d)]);
}

fn wrapped_sol(chain: &mut Chain, wallets: &Wallets) {
    let ([_, _, carol, _], [_, _, c, _]) = (wallets, addresses(wallets));
    let mint = WRAPPED_SOL;
    chain.next_slot();
    chain
        .send(&[carol], &[mint.open(c, c), transfer(&c, &mint.account(c), 3 * SOL / 2), mint.sync_native(c)]);
    // Apart, to show a token account without a token program, then a change on the token side only.
    chain.send(&[carol], &[transfer(&c, &mint.account(c), SOL / 4)]);
    chain.send(&[carol], &[mint.sync_native(c)]);
    chain.send(&[carol], &[mint.close(c)]);
}

fn lookup_table(chain: &mut Chain, wallets: &Wallets, coin: &Mint, taxed: &Mint) {
    let ([alice, ..], [a, b, _, d]) = (wallets, addresses(wallets));
    let (create, table) = create_lookup_table(a, a, chain.slot());
    let mut entries = vec![d];
    for mint in [coin, taxed] {
        entries.extend([mint.address, mint.account(a), mint.account(b)]);
    }
    chain.next_slot();
    chain.send(&[alice], &[create]);
    chain.send(&[alice], &[extend_lookup_table(table, a, Some(a), entries)]);

    // Entries cannot be used in the slot that adds them.
    chain.skip_slots(2);
    let payments = [
        coin.transfer_checked(a, b, coin.units(40)),
        taxed.transfer_checked(a, b, taxed.units(15)),
        transfer(&a, &d, SOL / 10),
    ];
    chain.send_v0(&[alice], &payments, &[table]);
}

/// Shares its slot with the lookup table's use, so that one block mixes success and failure.
fn failures(chain: &mut Chain, wallets: &Wallets, coin: &Mint) {
    let ([_, bob, carol, _], [a, b, c, d]) = (wallets, addresses(wallets));
    let too_much = coin.units(1_000_000);
    chain.send_failing_at(
        1,
        &[carol],
        &[transfer(&c, &a, SOL), coin.transfer(c, a, too_much), memo(c, "paid")],
    );
    chain.send_failing_at(1, &[bob], &[coin.open(b, d), relay::wrap(coin.transfer_checked(b, d, too_much))]);
}

fn nested_calls(chain: &mut Chain, wallets: &Wallets, coin: &Mint, taxed: &Mint) {
    let ([alice, bob, ..], [a, b, c, d]) = (wallets, addresses(wallets));
    chain.next_slot();
    chain.send(
        &[alice],
        &[relay::wrap(coin.open(a, d)), relay::wrap(coin.transfer_checked(a, d, coin.units(5)))],
    );
    let open = relay::wrap(relay::wrap(taxed.open(b, c)));
    chain.send_v0(&[bob], &[open, taxed.transfer_checked(b, c, taxed.units(1_000))], &[]);
}

fn unusual_records(chain: &mut Chain, wallets: &Wallets, coin: &Mint, taxed: &Mint) {
    let ([alice, bob, _, dave], [a, b, c, d]) = (wallets, addresses(wallets));
    chain.next_slot();
    // The limit drops a long line and still admits a shorter one after the marker.
    chain.send_with_log_limit(
        740,
        &[bob],
        &[taxed.open(b, d), taxed.transfer_checked(b, d, taxed.units(30))],
    );

    let voucher = b"pay 0.01 SOL to Carol";
    let verify =
        new_ed25519_instruction_with_signature(voucher, dave.sign_message(voucher).as_array(), d.as_array());
    chain.send(&[alice], &[transfer(&a, &c, SOL / 100), verify, memo(a, "voucher redeemed")]);

    chain.send(&[alice], &[coin.ui_amount(1_234_500)]);
}

fn account_changes(chain: &mut Chain, wallets: &Wallets, coin: &Mint) {
    let ([_, _, carol, dave], [a, b, c, d]) = (wallets, addresses(wallets));
    chain.next_slot();
    chain.send(&[carol], &[coin.hand_over(c, b)]);
    chain.send(&[dave], &[coin.transfer(d, a, coin.units(5)), coin.close(d)]);
}
