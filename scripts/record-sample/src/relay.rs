//! A builtin that forwards one instruction, because no bundled program nests calls deeper than two.
//!
//! Its first account is the program to call. The other accounts and the data are passed on unchanged.

use solana_address::Address;
use solana_instruction::{AccountMeta, Instruction, error::InstructionError};
use solana_program_runtime::{declare_process_instruction, invoke_context::InvokeContext};

pub const ID: Address = Address::from_str_const("Re1ay11111111111111111111111111111111111111");

// The runtime fails a builtin that consumes nothing.
const COMPUTE_UNITS: u64 = 1_000;

declare_process_instruction!(Relay, COMPUTE_UNITS, |context| {
    let callee = forwarded(context)?;
    context.native_invoke_signed(callee, &[])
});

pub fn wrap(callee: Instruction) -> Instruction {
    let mut accounts = vec![AccountMeta::new_readonly(callee.program_id, false)];
    accounts.extend(callee.accounts);
    Instruction { program_id: ID, accounts, data: callee.data }
}

fn forwarded(context: &InvokeContext) -> Result<Instruction, InstructionError> {
    let call = context.transaction_context.get_current_instruction_context()?;
    let mut accounts = Vec::new();
    for index in 1..call.get_number_of_instruction_accounts() {
        accounts.push(AccountMeta {
            pubkey: *call.get_key_of_instruction_account(index)?,
            is_signer: call.is_instruction_account_signer(index)?,
            is_writable: call.is_instruction_account_writable(index)?,
        });
    }
    let program_id = *call.get_key_of_instruction_account(0)?;
    Ok(Instruction { program_id, accounts, data: call.get_instruction_data().to_vec() })
}
