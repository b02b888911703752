DROP VIEW kb_sol_core_account_keys;
DROP VIEW kb_sol_core_logs;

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
INSERT INTO kb_sol_core_account_keys (signature, slot, account_index, pubkey, is_signer, is_writable, is_write_demoted, lookup_table, lookup_index)
SELECT t.signature, r.slot, r.account_index, r.pubkey, r.is_signer, r.is_writable, r.is_write_demoted, r.lookup_table, r.lookup_index
FROM kb_sol_core_account_key_rows r JOIN kb_sol_core_transactions t ON t.id = r.transaction_id;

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
INSERT INTO kb_sol_core_logs (signature, slot, log_index, kind, text, text_hash, instruction_path)
SELECT t.signature, t.slot, r.log_index, r.kind, r.text, r.text_hash, r.instruction_path
FROM kb_sol_core_log_rows r JOIN kb_sol_core_transactions t ON t.id = r.transaction_id;

DROP TRIGGER tr_kb_sol_core_transactions_delete;
DROP TABLE kb_sol_core_account_key_rows;
DROP TABLE kb_sol_core_log_rows;

INSERT INTO kb_sol_ops_processing_ledger
    (stage, processor_name, processor_version, input_key, signature, slot, input_hash, status, attempt_count, error_code, error_message)
SELECT * FROM kb_sol_ops_processing_steps
EXCEPT
SELECT stage, processor_name, processor_version, input_key, signature, slot, input_hash, status, attempt_count, error_code, error_message
FROM kb_sol_ops_processing_ledger;
DROP VIEW kb_sol_ops_processing_steps;
DROP INDEX ux_kb_sol_ops_processing_ledger_input;
DROP INDEX ix_kb_sol_ops_processing_ledger_version;
ALTER TABLE kb_sol_ops_processing_ledger DROP COLUMN later_steps_json;
CREATE UNIQUE INDEX ux_kb_sol_ops_processing_ledger_input
    ON kb_sol_ops_processing_ledger (stage, processor_name, processor_version, input_key);
CREATE INDEX ix_kb_sol_ops_processing_ledger_signature ON kb_sol_ops_processing_ledger (signature, stage);
CREATE INDEX ix_kb_sol_ops_processing_ledger_version
    ON kb_sol_ops_processing_ledger (processor_name, processor_version, slot, signature);

ALTER TABLE kb_sol_ops_stale_slots DROP COLUMN added_json;

-- What was stored without some tables must be extracted again.
UPDATE kb_sol_raw_transactions SET processing_state = 'pending'
WHERE signature IN (SELECT signature FROM kb_sol_core_transactions WHERE omitted_tables IS NOT NULL);
DELETE FROM kb_sol_ops_settings WHERE name = 'tables';
DROP INDEX ix_kb_sol_core_transactions_omitted;
ALTER TABLE kb_sol_core_transactions DROP COLUMN omitted_tables;
DROP INDEX ix_kb_sol_core_transactions_slot;
CREATE INDEX ix_kb_sol_core_transactions_slot ON kb_sol_core_transactions (slot, signature);
