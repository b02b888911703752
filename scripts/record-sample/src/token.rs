//! Instructions for one mint of either token program. A holder is named by wallet, which stands for
//! the wallet's associated token account.

use solana_address::Address;
use solana_instruction::Instruction;
use solana_system_interface::instruction::create_account;
use spl_associated_token_account_interface::{
    address::get_associated_token_address_with_program_id, instruction::create_associated_token_account,
};
use spl_token_2022_interface::{
    extension::{
        ExtensionType,
        transfer_fee::instruction::{initialize_transfer_fee_config, withdraw_withheld_tokens_from_accounts},
    },
    instruction::{self, AuthorityType},
    state,
};

use crate::chain::Chain;

pub const TOKEN: Address = Address::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const TOKEN_2022: Address = spl_token_2022_interface::ID;
pub const WRAPPED_SOL: Mint = Mint {
    program: TOKEN,
    address: Address::from_str_const("So11111111111111111111111111111111111111112"),
    decimals: 9,
};

// The builders fail only when given some other program.
const KNOWN: &str = "the program is a token program";

pub struct Mint {
    pub program: Address,
    pub address: Address,
    pub decimals: u8,
}

impl Mint {
    pub fn units(&self, tokens: u64) -> u64 {
        tokens * 10_u64.pow(self.decimals.into())
    }

    pub fn account(&self, wallet: Address) -> Address {
        get_associated_token_address_with_program_id(&wallet, &self.address, &self.program)
    }

    pub fn allocate(&self, chain: &Chain, payer: Address, extensions: &[ExtensionType]) -> Instruction {
        let space = ExtensionType::try_calculate_account_len::<state::Mint>(extensions)
            .expect("the extensions have fixed sizes");
        create_account(&payer, &self.address, chain.rent(space), space as u64, &self.program)
    }

    pub fn charge_transfer_fee(&self, authority: Address, basis_points: u16, maximum: u64) -> Instruction {
        let authority = Some(&authority);
        initialize_transfer_fee_config(
            &self.program,
            &self.address,
            authority,
            authority,
            basis_points,
            maximum,
        )
        .expect(KNOWN)
    }

    pub fn initialize(&self, authority: Address) -> Instruction {
        instruction::initialize_mint2(&self.program, &self.address, &authority, None, self.decimals)
            .expect(KNOWN)
    }

    pub fn open(&self, payer: Address, wallet: Address) -> Instruction {
        create_associated_token_account(&payer, &wallet, &self.address, &self.program)
    }

    pub fn mint_to(&self, authority: Address, wallet: Address, amount: u64) -> Instruction {
        instruction::mint_to(&self.program, &self.address, &self.account(wallet), &authority, &[], amount)
            .expect(KNOWN)
    }

    #[expect(deprecated, reason = "the unchecked transfer is still common on chain")]
    pub fn transfer(&self, from: Address, to: Address, amount: u64) -> Instruction {
        instruction::transfer(&self.program, &self.account(from), &self.account(to), &from, &[], amount)
            .expect(KNOWN)
    }

    pub fn transfer_checked(&self, from: Address, to: Address, amount: u64) -> Instruction {
        let Self { program, address, decimals } = self;
        let (source, target) = (self.account(from), self.account(to));
        instruction::transfer_checked(program, &source, address, &target, &from, &[], amount, *decimals)
            .expect(KNOWN)
    }

    pub fn burn(&self, wallet: Address, amount: u64) -> Instruction {
        instruction::burn(&self.program, &self.account(wallet), &self.address, &wallet, &[], amount)
            .expect(KNOWN)
    }

    pub fn collect_fees(&self, authority: Address, from: Address) -> Instruction {
        let Self { program, address, .. } = self;
        let (source, target) = (self.account(from), self.account(authority));
        withdraw_withheld_tokens_from_accounts(program, address, &target, &authority, &[], &[&source])
            .expect(KNOWN)
    }

    pub fn sync_native(&self, wallet: Address) -> Instruction {
        instruction::sync_native(&self.program, &self.account(wallet)).expect(KNOWN)
    }

    pub fn close(&self, wallet: Address) -> Instruction {
        instruction::close_account(&self.program, &self.account(wallet), &wallet, &wallet, &[]).expect(KNOWN)
    }

    pub fn hand_over(&self, wallet: Address, new_owner: Address) -> Instruction {
        let (account, role) = (self.account(wallet), AuthorityType::AccountOwner);
        instruction::set_authority(&self.program, &account, Some(&new_owner), role, &wallet, &[])
            .expect(KNOWN)
    }

    pub fn ui_amount(&self, amount: u64) -> Instruction {
        instruction::amount_to_ui_amount(&self.program, &self.address, amount).expect(KNOWN)
    }
}
