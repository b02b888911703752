-- docs/schema.md describes these tables.

CREATE INDEX ix_kb_sol_raw_transactions_provisional
    ON kb_sol_raw_transactions (slot, signature) WHERE commitment <> 'finalized';
CREATE VIEW kb_sol_core_provisional AS
SELECT signature, slot, commitment FROM kb_sol_raw_transactions WHERE commitment <> 'finalized';

CREATE TABLE kb_sol_ops_fork_landings (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_fork_landings PRIMARY KEY,
    canonical_hash TEXT NOT NULL,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    commitment TEXT NOT NULL,
    state TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_ops_fork_landings_state CHECK (state IN ('rival', 'dead', 'skipped', 'not_in_block'))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_fork_landings_hash ON kb_sol_ops_fork_landings (canonical_hash);
CREATE INDEX ix_kb_sol_ops_fork_landings_signature ON kb_sol_ops_fork_landings (signature);
CREATE INDEX ix_kb_sol_ops_fork_landings_slot ON kb_sol_ops_fork_landings (slot);
CREATE INDEX ix_kb_sol_ops_fork_landings_state ON kb_sol_ops_fork_landings (state, slot);

CREATE TABLE kb_sol_ops_skipped_slots (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_skipped_slots PRIMARY KEY,
    slot INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_skipped_slots_slot ON kb_sol_ops_skipped_slots (slot);

CREATE INDEX ix_kb_sol_agg_pruned_trades_slot ON kb_sol_agg_pruned_trades (slot);

-- Dropping a table deletes the rows that refer to it, and its triggers.
CREATE TEMP TABLE dependents (name TEXT
    CONSTRAINT "a foreign key or a trigger of yours is on kb_sol_obs_transaction_observations; drop it, and migrate again" CHECK (name IS NULL));
INSERT INTO temp.dependents
SELECT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND lower(k."table") IN ('kb_sol_obs_transaction_observations')
UNION ALL
SELECT name FROM sqlite_master WHERE type = 'trigger' AND lower(tbl_name) IN ('kb_sol_obs_transaction_observations');
DROP TABLE temp.dependents;

-- SQLite cannot change a constraint in place. A rename would also rewrite the views that users have made on the table.
CREATE TEMP TABLE observations AS
SELECT * FROM kb_sol_obs_transaction_observations;
DROP TABLE kb_sol_obs_transaction_observations;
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
        CHECK (status IN ('new', 'duplicate', 'enriched', 'replaced', 'conflict', 'rejected', 'failed', 'forked'))
);
INSERT INTO kb_sol_obs_transaction_observations SELECT * FROM temp.observations;
DROP TABLE temp.observations;
CREATE INDEX ix_kb_sol_obs_transaction_observations_signature ON kb_sol_obs_transaction_observations (signature);
