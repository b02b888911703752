-- docs/schema.md describes these tables.

CREATE TABLE kb_sol_ops_processors (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_processors PRIMARY KEY,
    stage TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    surface TEXT NOT NULL,
    discriminator_width INTEGER NOT NULL,
    programs TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_ops_processors_stage CHECK (stage IN ('decode', 'materialization'))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_processors_name ON kb_sol_ops_processors (stage, name);

-- A worker knows by these ids that nothing has changed since it read a transaction, so none is used twice.
CREATE TABLE kb_sol_ops_work_queue (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_work_queue PRIMARY KEY AUTOINCREMENT,
    stage TEXT NOT NULL,
    processor_name TEXT,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_ops_work_queue_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE INDEX ix_kb_sol_ops_work_queue_signature ON kb_sol_ops_work_queue (signature);
CREATE INDEX ix_kb_sol_ops_work_queue_slot ON kb_sol_ops_work_queue (stage, slot, signature);
INSERT INTO kb_sol_ops_work_queue (stage, signature, slot) SELECT 'decode', signature, slot FROM kb_sol_core_transactions;

CREATE INDEX ix_kb_sol_ops_processing_ledger_failed
    ON kb_sol_ops_processing_ledger (stage, slot, signature) WHERE status = 'failed';

CREATE TABLE kb_sol_ops_stale_slots (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_stale_slots PRIMARY KEY,
    slot INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE INDEX ix_kb_sol_ops_stale_slots_slot ON kb_sol_ops_stale_slots (slot);

CREATE TABLE kb_sol_ops_stale_markets (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_stale_markets PRIMARY KEY,
    pool TEXT NOT NULL,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    block_time INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);

CREATE TABLE kb_sol_decode_idls (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_decode_idls PRIMARY KEY,
    program_id TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    idl TEXT NOT NULL
);
CREATE UNIQUE INDEX ux_kb_sol_decode_idls_program ON kb_sol_decode_idls (program_id);

CREATE TABLE kb_sol_decode_decoded_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_decode_decoded_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    execution_index INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    decoder_name TEXT NOT NULL,
    decoder_version TEXT NOT NULL,
    event_index INTEGER NOT NULL,
    surface TEXT NOT NULL,
    name TEXT NOT NULL,
    outcome TEXT NOT NULL,
    transaction_status TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    payload_json TEXT NOT NULL,
    CONSTRAINT fk_kb_sol_decode_decoded_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_decode_decoded_events_program_id CHECK (program_id <> ''),
    CONSTRAINT ck_kb_sol_decode_decoded_events_transaction_status
        CHECK (transaction_status IN ('succeeded', 'failed', 'unknown'))
);
CREATE UNIQUE INDEX ux_kb_sol_decode_decoded_events_position
    ON kb_sol_decode_decoded_events (signature, instruction_path, decoder_name, event_index);
CREATE INDEX ix_kb_sol_decode_decoded_events_name ON kb_sol_decode_decoded_events (surface, name, slot);

CREATE TABLE kb_sol_obs_slot_observations (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_obs_slot_observations PRIMARY KEY,
    slot INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    discriminator TEXT NOT NULL,
    name TEXT,
    instruction_count INTEGER NOT NULL,
    decoded_count INTEGER NOT NULL,
    sample_signature TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_obs_slot_observations_discriminator
    ON kb_sol_obs_slot_observations (program_id, discriminator, slot);
CREATE INDEX ix_kb_sol_obs_slot_observations_slot ON kb_sol_obs_slot_observations (slot);

CREATE TABLE kb_sol_obs_instruction_observations (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_obs_instruction_observations PRIMARY KEY,
    program_id TEXT NOT NULL,
    discriminator TEXT NOT NULL,
    candidate_surface TEXT,
    name TEXT,
    instruction_count INTEGER NOT NULL,
    decoded_count INTEGER NOT NULL,
    first_slot INTEGER NOT NULL,
    last_slot INTEGER NOT NULL,
    sample_signature TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_obs_instruction_observations_program_id CHECK (program_id <> '')
);
CREATE UNIQUE INDEX ux_kb_sol_obs_instruction_observations_discriminator
    ON kb_sol_obs_instruction_observations (program_id, discriminator);
CREATE INDEX ix_kb_sol_obs_instruction_observations_first_slot
    ON kb_sol_obs_instruction_observations (program_id, first_slot, sample_signature);
CREATE INDEX ix_kb_sol_obs_instruction_observations_last_slot ON kb_sol_obs_instruction_observations (program_id, last_slot);

CREATE TABLE kb_sol_obs_program_observations (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_obs_program_observations PRIMARY KEY,
    program_id TEXT NOT NULL,
    candidate_surface TEXT,
    instruction_count INTEGER NOT NULL,
    decoded_count INTEGER NOT NULL,
    first_slot INTEGER NOT NULL,
    last_slot INTEGER NOT NULL,
    sample_signature TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_obs_program_observations_program_id CHECK (program_id <> '')
);
CREATE UNIQUE INDEX ux_kb_sol_obs_program_observations_program ON kb_sol_obs_program_observations (program_id);

CREATE TABLE kb_sol_mat_trade_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_trade_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    leg_index INTEGER NOT NULL,
    route_path TEXT,
    surface TEXT NOT NULL,
    program_id TEXT NOT NULL,
    pool TEXT NOT NULL,
    trader TEXT,
    user_account TEXT NOT NULL,
    fee_payer TEXT NOT NULL,
    input_mint TEXT NOT NULL,
    input_decimals INTEGER,
    input_program_id TEXT,
    input_amount TEXT NOT NULL,
    paid_amount TEXT,
    output_mint TEXT NOT NULL,
    output_decimals INTEGER,
    output_program_id TEXT,
    output_amount TEXT NOT NULL,
    received_amount TEXT,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    side TEXT NOT NULL,
    price REAL,
    evidence TEXT NOT NULL,
    disagreement TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_trade_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_mat_trade_events_side CHECK (side IN ('buy', 'sell')),
    CONSTRAINT ck_kb_sol_mat_trade_events_evidence CHECK (evidence IN ('event', 'transfers', 'both'))
);
CREATE UNIQUE INDEX ux_kb_sol_mat_trade_events_leg ON kb_sol_mat_trade_events (signature, instruction_path, leg_index);
CREATE INDEX ix_kb_sol_mat_trade_events_slot ON kb_sol_mat_trade_events (slot);
CREATE INDEX ix_kb_sol_mat_trade_events_pool ON kb_sol_mat_trade_events (pool, slot);
CREATE INDEX ix_kb_sol_mat_trade_events_trader ON kb_sol_mat_trade_events (trader, slot);
CREATE INDEX ix_kb_sol_mat_trade_events_pair ON kb_sol_mat_trade_events (base_mint, quote_mint, slot);
CREATE INDEX ix_kb_sol_mat_trade_events_time ON kb_sol_mat_trade_events (base_mint, quote_mint, block_time);
CREATE INDEX ix_kb_sol_mat_trade_events_base ON kb_sol_mat_trade_events (base_mint, slot);
CREATE INDEX ix_kb_sol_mat_trade_events_quote ON kb_sol_mat_trade_events (quote_mint, slot);

CREATE TABLE kb_sol_mat_route_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_route_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    surface TEXT NOT NULL,
    trader TEXT,
    fee_payer TEXT NOT NULL,
    input_mint TEXT NOT NULL,
    input_decimals INTEGER,
    input_amount TEXT NOT NULL,
    output_mint TEXT NOT NULL,
    output_decimals INTEGER,
    output_amount TEXT NOT NULL,
    is_fully_covered INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_route_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_route_events_path ON kb_sol_mat_route_events (signature, instruction_path);
CREATE INDEX ix_kb_sol_mat_route_events_trader ON kb_sol_mat_route_events (trader, slot);

CREATE TABLE kb_sol_catalog_tokens (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_catalog_tokens PRIMARY KEY,
    mint TEXT NOT NULL,
    decimals INTEGER,
    program_id TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_catalog_tokens_mint ON kb_sol_catalog_tokens (mint);

CREATE TABLE kb_sol_catalog_pools (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_catalog_pools PRIMARY KEY,
    pool TEXT NOT NULL,
    surface TEXT NOT NULL,
    program_id TEXT NOT NULL,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_catalog_pools_pool ON kb_sol_catalog_pools (pool);
CREATE INDEX ix_kb_sol_catalog_pools_pair ON kb_sol_catalog_pools (base_mint, quote_mint);

CREATE TABLE kb_sol_catalog_pairs (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_catalog_pairs PRIMARY KEY,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_catalog_pairs_mints ON kb_sol_catalog_pairs (base_mint, quote_mint);
CREATE INDEX ix_kb_sol_catalog_pairs_quote ON kb_sol_catalog_pairs (quote_mint);

CREATE TABLE kb_sol_agg_pair_candles (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_pair_candles PRIMARY KEY,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    resolution TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    open REAL NOT NULL,
    high REAL NOT NULL,
    low REAL NOT NULL,
    close REAL NOT NULL,
    base_volume TEXT NOT NULL,
    quote_volume TEXT NOT NULL,
    trade_count INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_agg_pair_candles_resolution CHECK (resolution IN ('1m', '5m', '1h', '1d'))
);
CREATE UNIQUE INDEX ux_kb_sol_agg_pair_candles_start
    ON kb_sol_agg_pair_candles (base_mint, quote_mint, resolution, start_time);
CREATE INDEX ix_kb_sol_agg_pair_candles_time ON kb_sol_agg_pair_candles (resolution, start_time);
