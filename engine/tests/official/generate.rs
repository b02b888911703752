//! Transactions in the official types.

use agave_reserved_account_keys::ReservedAccountKeys;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use solana_message::v0::MessageAddressTableLookup;
use solana_message::v1::TransactionConfig;
use solana_message::{Address, Hash, Message, MessageHeader, VersionedMessage, v0, v1};
use solana_transaction::versioned::VersionedTransaction;
use solana_transaction::{CompiledInstruction, Signature};

pub(crate) const UPGRADEABLE_LOADER: &str = "BPFLoaderUpgradeab1e11111111111111111111111";

/// What the three versions hold between them. Each takes the parts that it has room for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Parts {
    pub(crate) header: [u8; 3],
    pub(crate) keys: Vec<Address>,
    pub(crate) blockhash: [u8; 32],
    pub(crate) instructions: Vec<CompiledInstruction>,
    pub(crate) lookups: Vec<MessageAddressTableLookup>,
    pub(crate) config: TransactionConfig,
}

impl Parts {
    /// A fee payer, a writable program, and one instruction for it.
    pub(crate) fn simplest() -> Self {
        let instruction = CompiledInstruction { program_id_index: 1, accounts: vec![0], data: vec![7] };
        let keys = vec![[1; 32].into(), [2; 32].into()];
        Self { header: [1, 0, 0], keys, instructions: vec![instruction], ..Self::default() }
    }

    /// As legacy, v0 and v1.
    pub(crate) fn versions(&self) -> [VersionedTransaction; 3] {
        let [num_required_signatures, num_readonly_signed_accounts, num_readonly_unsigned_accounts] =
            self.header;
        let header = MessageHeader {
            num_required_signatures,
            num_readonly_signed_accounts,
            num_readonly_unsigned_accounts,
        };
        let (keys, calls) = (|| self.keys.clone(), || self.instructions.clone());
        let blockhash = || Hash::new_from_array(self.blockhash);
        let signature =
            |i| Signature::from(std::array::from_fn::<_, 64, _>(|at| self.blockhash[at % 32] ^ i));
        [
            VersionedMessage::Legacy(Message {
                header,
                account_keys: keys(),
                recent_blockhash: blockhash(),
                instructions: calls(),
            }),
            VersionedMessage::V0(v0::Message {
                header,
                account_keys: keys(),
                recent_blockhash: blockhash(),
                instructions: calls(),
                address_table_lookups: self.lookups.clone(),
            }),
            VersionedMessage::V1(v1::Message::new(header, self.config, blockhash(), keys(), calls())),
        ]
        .map(|message| VersionedTransaction {
            signatures: (0..num_required_signatures).map(signature).collect(),
            message,
        })
    }
}

pub(crate) fn reserved_keys() -> Vec<Address> {
    let mut keys: Vec<_> = ReservedAccountKeys::all_keys_iter().map(|key| key.to_bytes().into()).collect();
    keys.sort();
    keys
}

pub(crate) fn key() -> impl Strategy<Value = Address> + Clone {
    prop_oneof![
        16 => any::<[u8; 32]>().prop_map(Address::from),
        4 => select(reserved_keys()),
        1 => Just(UPGRADEABLE_LOADER.parse().unwrap()),
    ]
}

/// Mostly short. A long list needs two bytes for its compact-u16 length.
fn list<S: Strategy + Clone>(
    item: S,
    shortest: usize,
    longest: usize,
) -> impl Strategy<Value = Vec<S::Value>> + Clone {
    prop_oneof![20 => vec(item.clone(), shortest..8), 1 => vec(item, 127..=longest)]
}

/// Parts that pass the official `sanitize` in every version.
pub(crate) fn parts() -> impl Strategy<Value = Parts> {
    let instruction = (any::<u8>(), list(any::<u8>(), 0, 255), list(any::<u8>(), 0, 300));
    let lookup = (any::<[u8; 32]>(), vec(any::<u8>(), 0..4), vec(any::<u8>(), 0..4));
    let word = || option::of(any::<u32>());
    let config = (option::of(any::<u64>()), word(), word(), word()).prop_map(|(fee, units, data, heap)| {
        TransactionConfig {
            priority_fee: fee,
            compute_unit_limit: units,
            loaded_accounts_data_size_limit: data,
            heap_size: heap,
        }
    });
    let lists = (list(key(), 2, 230), list(instruction, 0, 140), vec(lookup, 0..4));
    (any::<[u8; 3]>(), any::<[u8; 32]>(), lists, config).prop_map(
        |(rolls, blockhash, (keys, instructions, lookups), config)| {
            let count = u8::try_from(keys.len()).unwrap();
            let signers = 1 + rolls[0] % count.min(127);
            let instruction = |(program, accounts, data): (u8, Vec<u8>, _)| CompiledInstruction {
                program_id_index: 1 + program % (count - 1),
                accounts: accounts.into_iter().map(|index| index % count).collect(),
                data,
            };
            let lookups = lookups
                .into_iter()
                .filter(|(_, writable, readonly)| writable.len() + readonly.len() > 0)
                .map(|(table, writable_indexes, readonly_indexes)| MessageAddressTableLookup {
                    account_key: table.into(),
                    writable_indexes,
                    readonly_indexes,
                });
            Parts {
                header: [signers, rolls[1] % signers, rolls[2] % (count - signers + 1)],
                keys,
                blockhash,
                instructions: instructions.into_iter().map(instruction).collect(),
                lookups: lookups.collect(),
                config,
            }
        },
    )
}
