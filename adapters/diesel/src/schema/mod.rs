//! The tables as diesel sees them. Columns that only the database writes, and nothing here reads, are left out.

mod stages;

pub(crate) use stages::*;

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Document, Instant};

    #[sql_name = "kb_sol_raw_transactions"]
    raw_transactions {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        canonical_hash -> Text,
        canonical_size -> Integer,
        commitment -> Text,
        block_time -> Nullable<BigInt>,
        transaction_index -> Nullable<BigInt>,
        cost_units -> Nullable<BigInt>,
        processing_state -> Text,
        retention_state -> Text,
        archive_location -> Nullable<Text>,
        error_code -> Nullable<Text>,
        error_message -> Nullable<Text>,
        updated_at -> Instant,
        canonical_json -> Nullable<Document>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_obs_transaction_observations"]
    observations {
        id -> BigInt,
        signature -> Nullable<Text>,
        slot -> Nullable<BigInt>,
        status -> Text,
        error_code -> Nullable<Text>,
        canonical_hash -> Nullable<Text>,
        commitment -> Nullable<Text>,
        provider -> Text,
        endpoint -> Nullable<Text>,
        protocol -> Nullable<Text>,
        method -> Nullable<Text>,
        origin -> Nullable<Text>,
        requested_at -> Nullable<Instant>,
        received_at -> Nullable<Instant>,
        latency_ms -> Nullable<BigInt>,
        size -> Nullable<BigInt>,
        created_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_ops_quarantine"]
    quarantine {
        id -> BigInt,
        content_hash -> Text,
        reason -> Text,
        message -> Text,
        origin -> Text,
        signature -> Nullable<Text>,
        created_at -> Instant,
        payload -> Nullable<Binary>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_ops_processing_ledger"]
    ledger {
        id -> BigInt,
        stage -> Text,
        processor_name -> Text,
        processor_version -> Text,
        input_key -> Text,
        signature -> Text,
        slot -> BigInt,
        input_hash -> Text,
        status -> Text,
        attempt_count -> Integer,
        error_code -> Nullable<Text>,
        error_message -> Nullable<Text>,
        updated_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Amount, Document, Instant};

    #[sql_name = "kb_sol_core_transactions"]
    transactions {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        raw_transaction_id -> BigInt,
        block_time -> Nullable<BigInt>,
        transaction_index -> Nullable<BigInt>,
        cost_units -> Nullable<BigInt>,
        version -> Text,
        status -> Text,
        error_json -> Nullable<Document>,
        error_kind -> Nullable<Text>,
        error_code -> Nullable<BigInt>,
        failed_path -> Nullable<Text>,
        failed_program_id -> Nullable<Text>,
        fee -> Nullable<Amount>,
        fee_payer -> Text,
        priority_fee -> Nullable<Amount>,
        compute_unit_price -> Nullable<Amount>,
        compute_unit_limit -> Nullable<BigInt>,
        compute_units -> Nullable<BigInt>,
        is_vote -> Bool,
        logs_complete -> Bool,
        processor_version -> Integer,
        input_hash -> Text,
        updated_at -> Instant,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_core_account_keys"]
    account_keys {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        account_index -> SmallInt,
        pubkey -> Text,
        is_signer -> Bool,
        is_writable -> Bool,
        is_write_demoted -> Bool,
        lookup_table -> Nullable<Text>,
        lookup_index -> Nullable<SmallInt>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Indexes;

    #[sql_name = "kb_sol_core_instructions"]
    instructions {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        instruction_path -> Text,
        execution_index -> Integer,
        program_id -> Text,
        account_indexes -> Indexes,
        data -> Binary,
        payload_hash -> Text,
        outcome -> Text,
        compute_units -> Nullable<BigInt>,
        return_data -> Nullable<Binary>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Indexes;

    #[sql_name = "kb_sol_core_inner_instructions"]
    inner_instructions {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        instruction_path -> Text,
        parent_path -> Text,
        stack_height -> Nullable<SmallInt>,
        execution_index -> Integer,
        program_id -> Text,
        account_indexes -> Indexes,
        data -> Binary,
        payload_hash -> Text,
        outcome -> Text,
        compute_units -> Nullable<BigInt>,
        return_data -> Nullable<Binary>,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_core_logs"]
    logs {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        log_index -> Integer,
        kind -> Text,
        text -> Text,
        text_hash -> Text,
        instruction_path -> Nullable<Text>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Amount;

    #[sql_name = "kb_sol_core_balance_changes"]
    balance_changes {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        balance_change_index -> Integer,
        kind -> Text,
        account_index -> SmallInt,
        account -> Text,
        mint -> Nullable<Text>,
        pre_owner -> Nullable<Text>,
        post_owner -> Nullable<Text>,
        decimals -> SmallInt,
        pre_amount -> Nullable<Amount>,
        post_amount -> Nullable<Amount>,
        delta -> Amount,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_ops_settings"]
    settings {
        id -> BigInt,
        name -> Text,
        value -> Text,
        updated_at -> Instant,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_ops_slot_coverage"]
    slot_coverage {
        id -> BigInt,
        scope -> Text,
        first_slot -> BigInt,
        last_slot -> BigInt,
        state -> Text,
        reason -> Nullable<Text>,
        cursor_signature -> Nullable<Text>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_wallet_accounts"]
    wallets {
        id -> BigInt,
        address -> Text,
        label -> Nullable<Text>,
        updated_at -> Instant,
    }
}
