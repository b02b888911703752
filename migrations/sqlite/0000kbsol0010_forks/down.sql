DROP INDEX ix_kb_sol_agg_pruned_trades_slot;
DROP TABLE kb_sol_ops_skipped_slots;
DROP TABLE kb_sol_ops_fork_landings;
DROP VIEW kb_sol_core_provisional;
DROP INDEX ix_kb_sol_raw_transactions_provisional;

UPDATE kb_sol_obs_transaction_observations SET status = 'conflict' WHERE status = 'forked';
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
        CHECK (status IN ('new', 'duplicate', 'enriched', 'replaced', 'conflict', 'rejected', 'failed'))
);
INSERT INTO kb_sol_obs_transaction_observations SELECT * FROM temp.observations;
DROP TABLE temp.observations;
CREATE INDEX ix_kb_sol_obs_transaction_observations_signature ON kb_sol_obs_transaction_observations (signature);
