-- docs/schema.md describes these tables. Amounts are decimal text, because SQLite has no 64-bit unsigned type.

CREATE TABLE kb_sol_raw_transactions (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_raw_transactions PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    canonical_hash TEXT NOT NULL,
    canonical_size INTEGER NOT NULL,
    commitment TEXT NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    cost_units INTEGER,
    processing_state TEXT NOT NULL,
    retention_state TEXT NOT NULL,
    archive_location TEXT,
    error_code TEXT,
    error_message TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    canonical_json TEXT,
    CONSTRAINT ck_kb_sol_raw_transactions_signature CHECK (signature <> ''),
    CONSTRAINT ck_kb_sol_raw_transactions_slot CHECK (slot >= 0),
    CONSTRAINT ck_kb_sol_raw_transactions_commitment CHECK (commitment IN ('processed', 'confirmed', 'finalized')),
    CONSTRAINT ck_kb_sol_raw_transactions_processing_state
        CHECK (processing_state IN ('pending', 'core_extracted', 'failed')),
    CONSTRAINT ck_kb_sol_raw_transactions_retention_state CHECK (retention_state IN ('full', 'archived', 'purged')),
    CONSTRAINT ck_kb_sol_raw_transactions_document CHECK ((retention_state = 'full') = (canonical_json IS NOT NULL))
);
CREATE UNIQUE INDEX ux_kb_sol_raw_transactions_signature ON kb_sol_raw_transactions (signature);
CREATE INDEX ix_kb_sol_raw_transactions_slot ON kb_sol_raw_transactions (slot, signature);
-- The extractor's queue, and the list of failures.
CREATE INDEX ix_kb_sol_raw_transactions_pending
    ON kb_sol_raw_transactions (slot, signature) WHERE processing_state = 'pending';
CREATE INDEX ix_kb_sol_raw_transactions_failed
    ON kb_sol_raw_transactions (slot, signature) WHERE processing_state = 'failed';

CREATE TABLE kb_sol_obs_transaction_observations (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_obs_transaction_observations PRIMARY KEY,
    signature TEXT,
    slot INTEGER,
    status TEXT NOT NULL,
    error_code TEXT,
    canonical_hash TEXT,
    commitment TEXT,
    provider TEXT NOT NULL,
    endpoint TEXT,
    protocol TEXT,
    method TEXT,
    origin TEXT,
    requested_at TEXT,
    received_at TEXT,
    latency_ms INTEGER,
    size INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_obs_transaction_observations_signature CHECK (signature <> ''),
    CONSTRAINT ck_kb_sol_obs_transaction_observations_status
        CHECK (status IN ('new', 'duplicate', 'enriched', 'replaced', 'conflict', 'rejected', 'failed'))
);
CREATE INDEX ix_kb_sol_obs_transaction_observations_signature ON kb_sol_obs_transaction_observations (signature);

CREATE TABLE kb_sol_ops_quarantine (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_quarantine PRIMARY KEY,
    content_hash TEXT NOT NULL,
    reason TEXT NOT NULL,
    message TEXT NOT NULL,
    origin TEXT NOT NULL,
    signature TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    payload BLOB,
    CONSTRAINT ck_kb_sol_ops_quarantine_signature CHECK (signature <> '')
);
CREATE UNIQUE INDEX ux_kb_sol_ops_quarantine_content_hash ON kb_sol_ops_quarantine (content_hash);
CREATE INDEX ix_kb_sol_ops_quarantine_signature ON kb_sol_ops_quarantine (signature);

CREATE TABLE kb_sol_ops_processing_ledger (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_processing_ledger PRIMARY KEY,
    stage TEXT NOT NULL,
    processor_name TEXT NOT NULL,
    processor_version TEXT NOT NULL,
    input_key TEXT NOT NULL,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    input_hash TEXT NOT NULL,
    status TEXT NOT NULL,
    attempt_count INTEGER NOT NULL,
    error_code TEXT,
    error_message TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_ops_processing_ledger_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_raw_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_ops_processing_ledger_stage CHECK (stage IN ('core_extraction', 'decode', 'materialization')),
    CONSTRAINT ck_kb_sol_ops_processing_ledger_status CHECK (status IN ('succeeded', 'failed', 'replay_requested')),
    CONSTRAINT ck_kb_sol_ops_processing_ledger_attempt_count CHECK (attempt_count >= 0)
);
CREATE UNIQUE INDEX ux_kb_sol_ops_processing_ledger_input
    ON kb_sol_ops_processing_ledger (stage, processor_name, processor_version, input_key);
CREATE INDEX ix_kb_sol_ops_processing_ledger_signature ON kb_sol_ops_processing_ledger (signature, stage);
-- The queues of what an older version left, and of requested replays.
CREATE INDEX ix_kb_sol_ops_processing_ledger_version
    ON kb_sol_ops_processing_ledger (processor_name, processor_version, slot, signature);
CREATE INDEX ix_kb_sol_ops_processing_ledger_replay
    ON kb_sol_ops_processing_ledger (stage, slot, signature) WHERE status = 'replay_requested';

CREATE TABLE kb_sol_ops_settings (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_settings PRIMARY KEY,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_settings_name ON kb_sol_ops_settings (name);

CREATE TABLE kb_sol_ops_slot_coverage (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_slot_coverage PRIMARY KEY,
    scope TEXT NOT NULL,
    first_slot INTEGER NOT NULL,
    last_slot INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    cursor_signature TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_ops_slot_coverage_slots CHECK (first_slot BETWEEN 0 AND last_slot),
    CONSTRAINT ck_kb_sol_ops_slot_coverage_state CHECK (state IN ('covered', 'skipped', 'missing')),
    CONSTRAINT ck_kb_sol_ops_slot_coverage_reason CHECK ((state = 'missing') = (reason IS NOT NULL))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_slot_coverage_span ON kb_sol_ops_slot_coverage (scope, last_slot);

CREATE TABLE kb_sol_core_transactions (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_transactions PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    raw_transaction_id INTEGER NOT NULL,
    block_time INTEGER,
    transaction_index INTEGER,
    cost_units INTEGER,
    version TEXT NOT NULL,
    status TEXT NOT NULL,
    error_json TEXT,
    error_kind TEXT,
    error_code INTEGER,
    failed_path TEXT,
    failed_program_id TEXT,
    fee TEXT,
    fee_payer TEXT NOT NULL,
    priority_fee TEXT,
    compute_unit_price TEXT,
    compute_unit_limit INTEGER,
    compute_units INTEGER,
    is_vote INTEGER NOT NULL,
    logs_complete INTEGER NOT NULL,
    processor_version INTEGER NOT NULL,
    input_hash TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_transactions_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_raw_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_transactions_version CHECK (version IN ('legacy', 'v0', 'v1')),
    CONSTRAINT ck_kb_sol_core_transactions_status CHECK (status IN ('succeeded', 'failed', 'unknown'))
);
CREATE UNIQUE INDEX ux_kb_sol_core_transactions_signature ON kb_sol_core_transactions (signature);
CREATE INDEX ix_kb_sol_core_transactions_slot ON kb_sol_core_transactions (slot, signature);

CREATE TABLE kb_sol_core_account_keys (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_account_keys PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    account_index INTEGER NOT NULL,
    pubkey TEXT NOT NULL,
    is_signer INTEGER NOT NULL,
    is_writable INTEGER NOT NULL,
    is_write_demoted INTEGER NOT NULL,
    lookup_table TEXT,
    lookup_index INTEGER,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_account_keys_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_account_keys_lookup CHECK ((lookup_table IS NULL) = (lookup_index IS NULL))
);
CREATE UNIQUE INDEX ux_kb_sol_core_account_keys_position ON kb_sol_core_account_keys (signature, account_index);
CREATE INDEX ix_kb_sol_core_account_keys_pubkey ON kb_sol_core_account_keys (pubkey, slot);

CREATE TABLE kb_sol_core_instructions (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_instructions PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    execution_index INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    account_indexes TEXT NOT NULL,
    data BLOB NOT NULL,
    payload_hash TEXT NOT NULL,
    outcome TEXT NOT NULL,
    compute_units INTEGER,
    return_data BLOB,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_instructions_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_instructions_program_id CHECK (program_id <> ''),
    CONSTRAINT ck_kb_sol_core_instructions_outcome CHECK (outcome IN ('succeeded', 'failed', 'not_executed', 'unknown'))
);
CREATE UNIQUE INDEX ux_kb_sol_core_instructions_path ON kb_sol_core_instructions (signature, instruction_path);
CREATE INDEX ix_kb_sol_core_instructions_program ON kb_sol_core_instructions (program_id, slot);

CREATE TABLE kb_sol_core_inner_instructions (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_inner_instructions PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    instruction_path TEXT NOT NULL,
    parent_path TEXT NOT NULL,
    stack_height INTEGER,
    execution_index INTEGER NOT NULL,
    program_id TEXT NOT NULL,
    account_indexes TEXT NOT NULL,
    data BLOB NOT NULL,
    payload_hash TEXT NOT NULL,
    outcome TEXT NOT NULL,
    compute_units INTEGER,
    return_data BLOB,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_inner_instructions_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_inner_instructions_program_id CHECK (program_id <> ''),
    CONSTRAINT ck_kb_sol_core_inner_instructions_outcome
        CHECK (outcome IN ('succeeded', 'failed', 'not_executed', 'unknown')),
    CONSTRAINT ck_kb_sol_core_inner_instructions_stack_height CHECK (stack_height >= 2)
);
CREATE UNIQUE INDEX ux_kb_sol_core_inner_instructions_path
    ON kb_sol_core_inner_instructions (signature, instruction_path);
CREATE INDEX ix_kb_sol_core_inner_instructions_program ON kb_sol_core_inner_instructions (program_id, slot);

CREATE TABLE kb_sol_core_logs (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_logs PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    log_index INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    instruction_path TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_logs_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_logs_kind CHECK (
        kind IN ('log', 'invoke', 'success', 'consumed', 'data', 'return', 'failed', 'consumption', 'truncated', 'other')
    )
);
CREATE UNIQUE INDEX ux_kb_sol_core_logs_position ON kb_sol_core_logs (signature, log_index);

CREATE TABLE kb_sol_core_balance_changes (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_core_balance_changes PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    balance_change_index INTEGER NOT NULL,
    kind TEXT NOT NULL,
    account_index INTEGER NOT NULL,
    account TEXT NOT NULL,
    mint TEXT,
    pre_owner TEXT,
    post_owner TEXT,
    decimals INTEGER NOT NULL,
    pre_amount TEXT,
    post_amount TEXT,
    delta TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT fk_kb_sol_core_balance_changes_signature
        FOREIGN KEY (signature) REFERENCES kb_sol_core_transactions (signature) ON DELETE CASCADE,
    CONSTRAINT ck_kb_sol_core_balance_changes_kind
        CHECK (kind IN ('native', 'spl_token', 'token_2022', 'unknown_token')),
    CONSTRAINT ck_kb_sol_core_balance_changes_mint CHECK ((kind = 'native') = (mint IS NULL))
);
CREATE UNIQUE INDEX ux_kb_sol_core_balance_changes_position
    ON kb_sol_core_balance_changes (signature, balance_change_index);
CREATE INDEX ix_kb_sol_core_balance_changes_pre_owner
    ON kb_sol_core_balance_changes (pre_owner, slot) WHERE pre_owner IS NOT NULL;
CREATE INDEX ix_kb_sol_core_balance_changes_post_owner
    ON kb_sol_core_balance_changes (post_owner, slot) WHERE post_owner IS NOT NULL;

CREATE VIEW kb_sol_core_calls AS
SELECT
    c.signature,
    t.slot,
    t.block_time,
    t.transaction_index,
    t.status AS transaction_status,
    c.instruction_path,
    c.parent_path,
    c.stack_height,
    c.execution_index,
    c.program_id,
    (
        SELECT json_group_array((
            SELECT k.pubkey FROM kb_sol_core_account_keys k WHERE k.signature = c.signature AND k.account_index = a.value
        ))
        FROM json_each(c.account_indexes) a
    ) AS accounts,
    c.data,
    c.outcome,
    c.compute_units,
    c.compute_units - (
        SELECT CAST(COALESCE(SUM(child.compute_units), 0) AS INTEGER)
        FROM kb_sol_core_inner_instructions child
        WHERE child.signature = c.signature AND child.parent_path = c.instruction_path
    ) AS own_compute_units,
    c.return_data
FROM (
    SELECT signature, instruction_path, NULL AS parent_path, CAST(1 AS INTEGER) AS stack_height,
        execution_index, program_id, account_indexes, data, outcome, compute_units, return_data
    FROM kb_sol_core_instructions
    UNION ALL
    SELECT signature, instruction_path, parent_path, stack_height,
        execution_index, program_id, account_indexes, data, outcome, compute_units, return_data
    FROM kb_sol_core_inner_instructions
) c
JOIN kb_sol_core_transactions t ON t.signature = c.signature;

-- Each branch takes its owner straight from an indexed column, so that a filter on it stays fast.
CREATE VIEW kb_sol_core_owner_activity AS
SELECT a.signature, t.slot, t.block_time, t.transaction_index, a.owner, a.component, a.mint, a.decimals, a.delta
FROM (
    SELECT k.signature, k.pubkey AS owner, 'fee' AS component, NULL AS mint, 9 AS decimals,
        -CAST(p.fee AS NUMERIC) AS delta
    FROM kb_sol_core_account_keys k
    JOIN kb_sol_core_transactions p ON p.signature = k.signature
    WHERE k.account_index = 0

    UNION ALL
    -- Lamports outside token accounts, without the fee.
    SELECT k.signature, k.pubkey, 'sol', NULL, 9,
        COALESCE(CAST(n.delta AS NUMERIC), 0) + CASE WHEN k.account_index = 0 THEN CAST(p.fee AS NUMERIC) ELSE 0 END
    FROM kb_sol_core_account_keys k
    JOIN kb_sol_core_transactions p ON p.signature = k.signature
    LEFT JOIN kb_sol_core_balance_changes n
        ON n.signature = k.signature AND n.account_index = k.account_index AND n.kind = 'native'
    WHERE NOT EXISTS (
        SELECT 1 FROM kb_sol_core_balance_changes b
        WHERE b.signature = k.signature AND b.account_index = k.account_index AND b.kind <> 'native'
    )

    UNION ALL
    -- The owner afterwards. One that took the account over gains all that is in it.
    SELECT signature, post_owner, 'token', mint, decimals,
        CASE WHEN pre_owner <> post_owner THEN CAST(post_amount AS NUMERIC) ELSE CAST(delta AS NUMERIC) END
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND post_amount IS NOT NULL

    UNION ALL
    -- The owner before, if it closed the account or gave it away.
    SELECT signature, pre_owner, 'token', mint, decimals, -CAST(pre_amount AS NUMERIC)
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND (post_amount IS NULL OR pre_owner <> post_owner)

    UNION ALL
    -- The lamports of a token account, without those that its wrapped SOL already counts.
    SELECT b.signature, b.post_owner, 'rent', NULL, 9, (
        SELECT SUM(CASE WHEN s.kind = 'native' THEN CAST(s.delta AS NUMERIC) ELSE -CAST(s.delta AS NUMERIC) END)
        FROM kb_sol_core_balance_changes s
        WHERE s.signature = b.signature AND s.account_index = b.account_index AND (
            s.kind = 'native'
            OR s.mint IN ('So11111111111111111111111111111111111111112', '9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP')
        )
    )
    FROM kb_sol_core_balance_changes b
    WHERE b.kind <> 'native' AND b.post_amount IS NOT NULL

    UNION ALL
    -- The same for a closed one, unless it was opened again and so is counted above.
    SELECT b.signature, b.pre_owner, 'rent', NULL, 9, (
        SELECT SUM(CASE WHEN s.kind = 'native' THEN CAST(s.delta AS NUMERIC) ELSE -CAST(s.delta AS NUMERIC) END)
        FROM kb_sol_core_balance_changes s
        WHERE s.signature = b.signature AND s.account_index = b.account_index AND (
            s.kind = 'native'
            OR s.mint IN ('So11111111111111111111111111111111111111112', '9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP')
        )
    )
    FROM kb_sol_core_balance_changes b
    WHERE b.kind <> 'native' AND NOT EXISTS (
        SELECT 1 FROM kb_sol_core_balance_changes o
        WHERE o.signature = b.signature AND o.account_index = b.account_index
            AND o.kind <> 'native' AND o.post_amount IS NOT NULL
    )
) a
JOIN kb_sol_core_transactions t ON t.signature = a.signature
WHERE a.delta <> 0;
