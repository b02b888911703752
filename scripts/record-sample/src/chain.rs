//! LiteSVM with slots: signs, executes and remembers transactions.

use std::mem;

use litesvm::{LiteSVM, types::TransactionMetadata};
use solana_account::Account;
use solana_address::Address;
use solana_address_lookup_table_interface::state::AddressLookupTable;
use solana_clock::Clock;
use solana_instruction::Instruction;
use solana_keypair::Keypair;
use solana_message::{
    AddressLookupTableAccount, Message, VersionedMessage,
    v0::{self, LoadedAddresses},
};
use solana_program_pack::Pack;
use solana_program_runtime::solana_sbpf::program::BuiltinFunctionDefinition;
use solana_signer::Signer;
use solana_slot_hashes::SlotHashes;
use solana_transaction::{TransactionError, versioned::VersionedTransaction};
use spl_token_2022_interface::state::Mint;

use crate::{balances::Balances, relay, token::WRAPPED_SOL};

// Far below mainnet's slots of the same date, so that nobody takes the sample for mainnet data.
const GENESIS_SLOT: u64 = 1_000;
/// 2026-01-15T12:00:00Z.
const GENESIS_TIME: i64 = 1_768_478_400;
const DEFAULT_LOG_LIMIT: usize = 10_000;

pub struct Landed {
    pub slot: u64,
    pub block_time: i64,
    pub index: usize,
    pub transaction: VersionedTransaction,
    pub loaded: LoadedAddresses,
    pub err: Option<TransactionError>,
    pub meta: TransactionMetadata,
    pub pre: Balances,
    pub post: Balances,
}

/// In every method the first signer pays the fee.
pub struct Chain {
    svm: LiteSVM,
    landed: Vec<Landed>,
}

impl Chain {
    pub fn new(funds: &[(Address, u64)]) -> Self {
        let mut svm = LiteSVM::new();
        svm.warp_to_slot(GENESIS_SLOT);
        svm.set_sysvar(&SlotHashes::new(&[]));
        // LiteSVM deployed its programs at a later slot, and before that slot they cannot be called.
        let mut svm = svm.with_default_programs();
        svm.add_builtin(relay::ID, relay::Relay::register);
        add_native_mint(&mut svm);
        for (address, lamports) in funds {
            svm.airdrop(address, *lamports).expect("the faucet covers the funds");
        }
        Self { svm, landed: Vec::new() }
    }

    pub fn finish(self) -> Vec<Landed> {
        self.landed
    }

    pub fn slot(&self) -> u64 {
        self.svm.get_sysvar::<Clock>().slot
    }

    pub fn rent(&self, space: usize) -> u64 {
        self.svm.minimum_balance_for_rent_exemption(space)
    }

    pub fn next_slot(&mut self) {
        self.skip_slots(0);
    }

    /// Starts a new block after `skipped` slots that have none.
    pub fn skip_slots(&mut self, skipped: u64) {
        // Creating a lookup table needs a slot that is listed here.
        let mut hashes = self.svm.get_sysvar::<SlotHashes>();
        hashes.add(self.slot(), self.svm.latest_blockhash());
        self.svm.set_sysvar(&hashes);
        self.svm.expire_blockhash();

        let slot = self.slot() + skipped + 1;
        // A second a slot, so that no two blocks share a time.
        let unix_timestamp = GENESIS_TIME + (slot - GENESIS_SLOT).cast_signed();
        self.svm.set_sysvar(&Clock { slot, unix_timestamp, ..Clock::default() });
    }

    pub fn send(&mut self, signers: &[&Keypair], instructions: &[Instruction]) {
        let landed = self.execute(signers, self.legacy(signers, instructions));
        assert!(landed.err.is_none(), "{:?}: {:#?}", landed.err, landed.meta.logs);
    }

    pub fn send_v0(&mut self, signers: &[&Keypair], instructions: &[Instruction], tables: &[Address]) {
        let tables: Vec<_> = tables
            .iter()
            .map(|&key| AddressLookupTableAccount { key, addresses: self.table(&key) })
            .collect();
        let message = v0::Message::try_compile(
            &signers[0].pubkey(),
            instructions,
            &tables,
            self.svm.latest_blockhash(),
        )
        .expect("the keys fit a message");
        let landed = self.execute(signers, VersionedMessage::V0(message));
        assert!(landed.err.is_none(), "{:?}: {:#?}", landed.err, landed.meta.logs);
    }

    pub fn send_failing_at(&mut self, index: u8, signers: &[&Keypair], instructions: &[Instruction]) {
        let Landed { err, .. } = self.execute(signers, self.legacy(signers, instructions));
        assert!(matches!(err, Some(TransactionError::InstructionError(at, _)) if *at == index), "{err:?}");
    }

    pub fn send_with_log_limit(&mut self, bytes: usize, signers: &[&Keypair], instructions: &[Instruction]) {
        self.set_log_limit(bytes);
        self.send(signers, instructions);
        self.set_log_limit(DEFAULT_LOG_LIMIT);
    }

    fn set_log_limit(&mut self, bytes: usize) {
        self.svm = mem::take(&mut self.svm).with_log_bytes_limit(Some(bytes));
    }

    fn legacy(&self, signers: &[&Keypair], instructions: &[Instruction]) -> VersionedMessage {
        let (payer, blockhash) = (signers[0].pubkey(), self.svm.latest_blockhash());
        VersionedMessage::Legacy(Message::new_with_blockhash(instructions, Some(&payer), &blockhash))
    }

    fn table(&self, key: &Address) -> Vec<Address> {
        let account = self.svm.get_account(key).expect("the table exists");
        AddressLookupTable::deserialize(&account.data).expect("the account is a table").addresses.to_vec()
    }

    fn loaded_addresses(&self, message: &VersionedMessage) -> LoadedAddresses {
        let mut loaded = LoadedAddresses::default();
        for lookup in message.address_table_lookups().unwrap_or_default() {
            let table = self.table(&lookup.account_key);
            let address = |index: &u8| table[usize::from(*index)];
            loaded.writable.extend(lookup.writable_indexes.iter().map(address));
            loaded.readonly.extend(lookup.readonly_indexes.iter().map(address));
        }
        loaded
    }

    fn execute(&mut self, signers: &[&Keypair], message: VersionedMessage) -> &Landed {
        let loaded = self.loaded_addresses(&message);
        let keys = [message.static_account_keys(), &loaded.writable, &loaded.readonly].concat();
        let transaction = VersionedTransaction::try_new(message, signers).expect("the signers match");

        let pre = Balances::read(&self.svm, &keys);
        let (err, meta) = match self.svm.send_transaction(transaction.clone()) {
            Ok(meta) => (None, meta),
            Err(failed) => (Some(failed.err), failed.meta),
        };
        let post = Balances::read(&self.svm, &keys);
        assert_eq!(
            pre.total_lamports() - post.total_lamports(),
            meta.fee,
            "the fee was not charged: {err:?}"
        );

        let Clock { slot, unix_timestamp: block_time, .. } = self.svm.get_sysvar();
        let index = self.landed.iter().filter(|earlier| earlier.slot == slot).count();
        self.landed.push_mut(Landed { slot, block_time, index, transaction, loaded, err, meta, pre, post })
    }
}

/// Public clusters have this account, LiteSVM does not, and no transaction can create it.
fn add_native_mint(svm: &mut LiteSVM) {
    let rent = svm.minimum_balance_for_rent_exemption(Mint::LEN);
    let mut account = Account::new(rent, Mint::LEN, &WRAPPED_SOL.program);
    let mint = Mint { decimals: WRAPPED_SOL.decimals, is_initialized: true, ..Mint::default() };
    mint.pack_into_slice(&mut account.data);
    svm.set_account(WRAPPED_SOL.address, account).expect("a mint is an ordinary account");
}
