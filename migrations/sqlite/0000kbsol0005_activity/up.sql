-- docs/schema.md describes these tables.

CREATE TABLE kb_sol_mat_transfer_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_transfer_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    transfer_index INTEGER NOT NULL,
    execution_index INTEGER,
    instruction_path TEXT,
    kind TEXT NOT NULL,
    mint TEXT,
    source TEXT,
    destination TEXT,
    source_owner TEXT,
    destination_owner TEXT,
    amount NOT NULL,
    decimals INTEGER,
    fee,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_transfer_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_transfer_events_place ON kb_sol_mat_transfer_events (signature, transfer_index);
CREATE INDEX ix_kb_sol_mat_transfer_events_slot ON kb_sol_mat_transfer_events (slot);
CREATE INDEX ix_kb_sol_mat_transfer_events_source_owner ON kb_sol_mat_transfer_events (source_owner, slot);
CREATE INDEX ix_kb_sol_mat_transfer_events_destination_owner ON kb_sol_mat_transfer_events (destination_owner, slot);
CREATE INDEX ix_kb_sol_mat_transfer_events_mint ON kb_sol_mat_transfer_events (mint, slot);

CREATE TABLE kb_sol_mat_swap_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_swap_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    swap_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    trader TEXT,
    attribution TEXT NOT NULL,
    recipient TEXT,
    fee_payer TEXT NOT NULL,
    router TEXT,
    leg_count INTEGER NOT NULL,
    input_mint TEXT NOT NULL,
    input_decimals INTEGER,
    input_amount NOT NULL,
    output_mint TEXT NOT NULL,
    output_decimals INTEGER,
    output_amount NOT NULL,
    input_fee NOT NULL,
    output_fee NOT NULL,
    network_fee NOT NULL,
    priority_fee NOT NULL,
    tip NOT NULL,
    platform_fee NOT NULL,
    rent NOT NULL,
    is_exact INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_swap_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_swap_events_place ON kb_sol_mat_swap_events (signature, swap_index);
CREATE INDEX ix_kb_sol_mat_swap_events_slot ON kb_sol_mat_swap_events (slot);
CREATE INDEX ix_kb_sol_mat_swap_events_trader ON kb_sol_mat_swap_events (trader, slot);
CREATE INDEX ix_kb_sol_mat_swap_events_input_mint ON kb_sol_mat_swap_events (input_mint, slot);
CREATE INDEX ix_kb_sol_mat_swap_events_output_mint ON kb_sol_mat_swap_events (output_mint, slot);

CREATE TABLE kb_sol_mat_failed_swap_events (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_mat_failed_swap_events PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    surface TEXT NOT NULL,
    pool TEXT,
    trader TEXT,
    fee_payer TEXT NOT NULL,
    router TEXT,
    input_mint TEXT,
    input_decimals INTEGER,
    amount_in,
    output_mint TEXT,
    output_decimals INTEGER,
    min_amount_out,
    is_exact_out INTEGER NOT NULL,
    error_name TEXT,
    error_code INTEGER,
    failed_program_id TEXT,
    fee NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_mat_failed_swap_events_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ux_kb_sol_mat_failed_swap_events_place ON kb_sol_mat_failed_swap_events (signature, instruction_path);
CREATE INDEX ix_kb_sol_mat_failed_swap_events_slot ON kb_sol_mat_failed_swap_events (slot);
CREATE INDEX ix_kb_sol_mat_failed_swap_events_trader ON kb_sol_mat_failed_swap_events (trader, slot);

ALTER TABLE kb_sol_mat_trade_events ADD COLUMN swap_index INTEGER;

-- Earlier releases did not note how far `prune` had deleted. What is left of deleted trades shows that it did.
INSERT INTO kb_sol_ops_settings (name, value)
SELECT 'pruned_through', CAST(min(slot) - 1 AS TEXT) FROM kb_sol_raw_transactions
WHERE EXISTS (SELECT 1 FROM kb_sol_agg_pruned_candles) OR EXISTS (SELECT 1 FROM kb_sol_agg_pruned_trades)
HAVING min(slot) > 0;
