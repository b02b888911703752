//! The tables of the stages after extraction.

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Document, Instant};

    #[sql_name = "kb_sol_ops_processors"]
    processors {
        id -> BigInt,
        stage -> Text,
        name -> Text,
        version -> Text,
        surface -> Text,
        discriminator_width -> SmallInt,
        programs -> Document,
        updated_at -> Instant,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_ops_work_queue"]
    work_queue {
        id -> BigInt,
        stage -> Text,
        processor_name -> Nullable<Text>,
        signature -> Text,
        slot -> BigInt,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_ops_stale_slots"]
    stale_slots {
        id -> BigInt,
        slot -> BigInt,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_ops_stale_markets"]
    stale_markets {
        id -> BigInt,
        pool -> Text,
        base_mint -> Text,
        quote_mint -> Text,
        block_time -> Nullable<BigInt>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_decode_idls"]
    idls {
        id -> BigInt,
        program_id -> Text,
        updated_at -> Instant,
        idl -> Text,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Document;

    #[sql_name = "kb_sol_decode_decoded_events"]
    decoded_events {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        instruction_path -> Text,
        execution_index -> Integer,
        program_id -> Text,
        decoder_name -> Text,
        decoder_version -> Text,
        event_index -> Integer,
        surface -> Text,
        name -> Text,
        outcome -> Text,
        transaction_status -> Text,
        payload_json -> Document,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_obs_slot_observations"]
    slot_observations {
        id -> BigInt,
        slot -> BigInt,
        program_id -> Text,
        discriminator -> Text,
        name -> Nullable<Text>,
        instruction_count -> BigInt,
        decoded_count -> BigInt,
        sample_signature -> Text,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_obs_instruction_observations"]
    instruction_observations {
        id -> BigInt,
        program_id -> Text,
        discriminator -> Text,
        candidate_surface -> Nullable<Text>,
        name -> Nullable<Text>,
        instruction_count -> BigInt,
        decoded_count -> BigInt,
        first_slot -> BigInt,
        last_slot -> BigInt,
        sample_signature -> Text,
        updated_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::Instant;

    #[sql_name = "kb_sol_obs_program_observations"]
    program_observations {
        id -> BigInt,
        program_id -> Text,
        candidate_surface -> Nullable<Text>,
        instruction_count -> BigInt,
        decoded_count -> BigInt,
        first_slot -> BigInt,
        last_slot -> BigInt,
        sample_signature -> Text,
        updated_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Amount, Instant};

    #[sql_name = "kb_sol_mat_trade_events"]
    trade_events {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        block_time -> Nullable<BigInt>,
        transaction_index -> Nullable<BigInt>,
        execution_index -> Integer,
        instruction_path -> Text,
        leg_index -> Integer,
        route_path -> Nullable<Text>,
        surface -> Text,
        program_id -> Text,
        pool -> Text,
        trader -> Nullable<Text>,
        user_account -> Text,
        fee_payer -> Text,
        input_mint -> Text,
        input_decimals -> Nullable<SmallInt>,
        input_program_id -> Nullable<Text>,
        input_amount -> Amount,
        paid_amount -> Nullable<Amount>,
        output_mint -> Text,
        output_decimals -> Nullable<SmallInt>,
        output_program_id -> Nullable<Text>,
        output_amount -> Amount,
        received_amount -> Nullable<Amount>,
        base_mint -> Text,
        quote_mint -> Text,
        side -> Text,
        price -> Nullable<Double>,
        evidence -> Text,
        disagreement -> Nullable<Text>,
        updated_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Amount, Instant};

    #[sql_name = "kb_sol_mat_route_events"]
    route_events {
        id -> BigInt,
        signature -> Text,
        slot -> BigInt,
        block_time -> Nullable<BigInt>,
        transaction_index -> Nullable<BigInt>,
        execution_index -> Integer,
        instruction_path -> Text,
        surface -> Text,
        trader -> Nullable<Text>,
        fee_payer -> Text,
        input_mint -> Text,
        input_decimals -> Nullable<SmallInt>,
        input_amount -> Amount,
        output_mint -> Text,
        output_decimals -> Nullable<SmallInt>,
        output_amount -> Amount,
        is_fully_covered -> Bool,
        updated_at -> Instant,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use crate::sql_types::{Amount, Instant};

    #[sql_name = "kb_sol_agg_pair_candles"]
    pair_candles {
        id -> BigInt,
        base_mint -> Text,
        quote_mint -> Text,
        resolution -> Text,
        start_time -> BigInt,
        open -> Double,
        high -> Double,
        low -> Double,
        close -> Double,
        base_volume -> Amount,
        quote_volume -> Amount,
        trade_count -> BigInt,
        updated_at -> Instant,
    }
}

diesel::table! {
    #[sql_name = "kb_sol_catalog_tokens"]
    tokens {
        id -> BigInt,
        mint -> Text,
        decimals -> Nullable<SmallInt>,
    }
}
