-- docs/launches.md describes these tables.

-- An amount has no type, so that it is an integer where it fits and exact text where it does not.
CREATE TABLE kb_sol_mat_launch_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_launch_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    surface TEXT NOT NULL,
    program_id TEXT NOT NULL,
    mint TEXT NOT NULL,
    decimals INTEGER,
    name TEXT NOT NULL,
    symbol TEXT NOT NULL,
    uri TEXT NOT NULL,
    creator TEXT NOT NULL,
    payer TEXT NOT NULL,
    pool TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    config TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_launch_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_launch_events_path ON kb_sol_mat_launch_events (signature, instruction_path);
CREATE INDEX ix_kb_sol_mat_launch_events_slot ON kb_sol_mat_launch_events (slot);
CREATE INDEX ix_kb_sol_mat_launch_events_mint ON kb_sol_mat_launch_events (mint, slot);
CREATE INDEX ix_kb_sol_mat_launch_events_quote_mint ON kb_sol_mat_launch_events (quote_mint, slot);
CREATE INDEX ix_kb_sol_mat_launch_events_pool ON kb_sol_mat_launch_events (pool, slot);
CREATE INDEX ix_kb_sol_mat_launch_events_creator ON kb_sol_mat_launch_events (creator, slot);
CREATE INDEX ix_kb_sol_mat_launch_events_payer ON kb_sol_mat_launch_events (payer, slot);

CREATE TABLE kb_sol_mat_graduation_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_graduation_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    surface TEXT NOT NULL,
    program_id TEXT NOT NULL,
    mint TEXT NOT NULL,
    decimals INTEGER,
    amount,
    quote_mint TEXT NOT NULL,
    quote_decimals INTEGER,
    quote_amount,
    curve TEXT NOT NULL,
    pool TEXT NOT NULL,
    pool_surface TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_graduation_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_graduation_events_path ON kb_sol_mat_graduation_events (signature, instruction_path);
CREATE INDEX ix_kb_sol_mat_graduation_events_slot ON kb_sol_mat_graduation_events (slot);
CREATE INDEX ix_kb_sol_mat_graduation_events_mint ON kb_sol_mat_graduation_events (mint, slot);
CREATE INDEX ix_kb_sol_mat_graduation_events_quote_mint ON kb_sol_mat_graduation_events (quote_mint, slot);
CREATE INDEX ix_kb_sol_mat_graduation_events_curve ON kb_sol_mat_graduation_events (curve, slot);
CREATE INDEX ix_kb_sol_mat_graduation_events_pool ON kb_sol_mat_graduation_events (pool, slot);

CREATE TABLE kb_sol_mat_liquidity_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_liquidity_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    kind TEXT NOT NULL,
    surface TEXT NOT NULL,
    program_id TEXT NOT NULL,
    pool TEXT NOT NULL,
    provider TEXT NOT NULL,
    position TEXT,
    base_mint TEXT,
    base_decimals INTEGER,
    base_amount,
    quote_mint TEXT,
    quote_decimals INTEGER,
    quote_amount,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_mat_liquidity_events_kind CHECK (kind IN ('create', 'add', 'remove')),
    CONSTRAINT fk_kb_sol_mat_liquidity_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_liquidity_events_path
    ON kb_sol_mat_liquidity_events (signature, instruction_path, kind);
CREATE INDEX ix_kb_sol_mat_liquidity_events_slot ON kb_sol_mat_liquidity_events (slot);
CREATE INDEX ix_kb_sol_mat_liquidity_events_pool ON kb_sol_mat_liquidity_events (pool, slot);
CREATE INDEX ix_kb_sol_mat_liquidity_events_provider ON kb_sol_mat_liquidity_events (provider, slot);
CREATE INDEX ix_kb_sol_mat_liquidity_events_base_mint ON kb_sol_mat_liquidity_events (base_mint, slot);
CREATE INDEX ix_kb_sol_mat_liquidity_events_quote_mint ON kb_sol_mat_liquidity_events (quote_mint, slot);

CREATE TABLE kb_sol_mat_metadata_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_metadata_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    event_index INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    mint TEXT,
    metadata_account TEXT,
    name TEXT,
    symbol TEXT,
    multiplier REAL,
    effective_time INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_metadata_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_metadata_events_path
    ON kb_sol_mat_metadata_events (signature, instruction_path, event_index);
CREATE INDEX ix_kb_sol_mat_metadata_events_mint ON kb_sol_mat_metadata_events (mint, slot) WHERE mint IS NOT NULL;
CREATE INDEX ix_kb_sol_mat_metadata_events_account
    ON kb_sol_mat_metadata_events (metadata_account, slot) WHERE mint IS NULL;
CREATE INDEX ix_kb_sol_mat_metadata_events_scaled ON kb_sol_mat_metadata_events (mint) WHERE multiplier IS NOT NULL;

CREATE TABLE kb_sol_agg_pruned_metadata (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_pruned_metadata PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    event_index INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    mint TEXT,
    metadata_account TEXT,
    name TEXT,
    symbol TEXT,
    multiplier REAL,
    effective_time INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE INDEX ix_kb_sol_agg_pruned_metadata_signature ON kb_sol_agg_pruned_metadata (signature);
CREATE INDEX ix_kb_sol_agg_pruned_metadata_mint ON kb_sol_agg_pruned_metadata (mint, slot) WHERE mint IS NOT NULL;
CREATE INDEX ix_kb_sol_agg_pruned_metadata_account
    ON kb_sol_agg_pruned_metadata (metadata_account, slot) WHERE mint IS NULL;
CREATE INDEX ix_kb_sol_agg_pruned_metadata_scaled ON kb_sol_agg_pruned_metadata (mint) WHERE multiplier IS NOT NULL;

CREATE TABLE kb_sol_obs_multipliers (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_obs_multipliers PRIMARY KEY,
    signature TEXT NOT NULL,
    mint TEXT NOT NULL,
    multiplier REAL NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_obs_multipliers_signature ON kb_sol_obs_multipliers (signature, mint, multiplier);
CREATE INDEX ix_kb_sol_obs_multipliers_mint ON kb_sol_obs_multipliers (mint, slot);

CREATE TABLE kb_sol_ops_stale_names (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_stale_names PRIMARY KEY,
    address TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);

ALTER TABLE kb_sol_catalog_tokens ADD COLUMN name TEXT;
ALTER TABLE kb_sol_catalog_tokens ADD COLUMN symbol TEXT;
ALTER TABLE kb_sol_catalog_tokens ADD COLUMN metadata_account TEXT;
CREATE INDEX ix_kb_sol_catalog_tokens_metadata_account ON kb_sol_catalog_tokens (metadata_account);

-- The engine derives each token's metadata account.
INSERT INTO kb_sol_ops_stale_names (address) SELECT mint FROM kb_sol_catalog_tokens;
