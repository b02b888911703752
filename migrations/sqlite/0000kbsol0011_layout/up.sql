-- docs/schema.md describes these tables.

-- Dropping a table deletes the rows that refer to it, and its triggers.
CREATE TEMP TABLE dependents (name TEXT
    CONSTRAINT "a foreign key or a trigger of yours is on kb_sol_core_account_keys or kb_sol_core_logs; drop it, and migrate again" CHECK (name IS NULL));
INSERT INTO temp.dependents
SELECT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND lower(k."table") IN ('kb_sol_core_account_keys', 'kb_sol_core_logs')
UNION ALL
SELECT name FROM sqlite_master WHERE type = 'trigger' AND lower(tbl_name) IN ('kb_sol_core_account_keys', 'kb_sol_core_logs');
DROP TABLE temp.dependents;

ALTER TABLE kb_sol_core_transactions ADD COLUMN omitted_tables INTEGER;
CREATE INDEX ix_kb_sol_core_transactions_omitted
    ON kb_sol_core_transactions (omitted_tables, slot, signature) WHERE omitted_tables IS NOT NULL;
DROP INDEX ix_kb_sol_core_transactions_slot;
CREATE INDEX ix_kb_sol_core_transactions_slot ON kb_sol_core_transactions (slot);

ALTER TABLE kb_sol_ops_stale_slots ADD COLUMN added_json TEXT;

ALTER TABLE kb_sol_ops_processing_ledger ADD COLUMN later_steps_json TEXT;
DROP INDEX ux_kb_sol_ops_processing_ledger_input;
DROP INDEX ix_kb_sol_ops_processing_ledger_signature;
DROP INDEX ix_kb_sol_ops_processing_ledger_version;
-- An input key starts with the signature.
CREATE UNIQUE INDEX ux_kb_sol_ops_processing_ledger_input ON kb_sol_ops_processing_ledger
    (signature, stage, processor_name, processor_version, substr(input_key, length(signature) + 1));
CREATE INDEX ix_kb_sol_ops_processing_ledger_version
    ON kb_sol_ops_processing_ledger (processor_version, slot, signature) WHERE stage = 'core_extraction';

CREATE VIEW kb_sol_ops_processing_steps AS
SELECT stage, processor_name, processor_version, input_key, signature, slot, input_hash, status, attempt_count,
    error_code, error_message
FROM kb_sol_ops_processing_ledger
UNION ALL
SELECT json_extract(s.value, '$[0]'), json_extract(s.value, '$[1]'), json_extract(s.value, '$[2]'),
    l.signature || COALESCE(':' || p.value, ''), l.signature, l.slot, l.input_hash, 'succeeded', json_extract(s.value, '$[3]'),
    NULL, NULL
FROM kb_sol_ops_processing_ledger l, json_each(l.later_steps_json) s, json_each(s.value, '$[4]') p;

CREATE TABLE kb_sol_core_account_key_rows (
    transaction_id INTEGER NOT NULL,
    account_index INTEGER NOT NULL,
    pubkey TEXT NOT NULL,
    is_signer INTEGER NOT NULL,
    is_writable INTEGER NOT NULL,
    is_write_demoted INTEGER NOT NULL,
    lookup_table TEXT,
    lookup_index INTEGER,
    slot INTEGER NOT NULL,
    CONSTRAINT pk_kb_sol_core_account_key_rows PRIMARY KEY (transaction_id, account_index),
    CONSTRAINT ck_kb_sol_core_account_key_rows_lookup CHECK ((lookup_table IS NULL) = (lookup_index IS NULL))
) WITHOUT ROWID;
INSERT INTO kb_sol_core_account_key_rows
SELECT t.id, k.account_index, k.pubkey, k.is_signer, k.is_writable, k.is_write_demoted, k.lookup_table, k.lookup_index, k.slot
FROM kb_sol_core_transactions t JOIN kb_sol_core_account_keys k ON k.signature = t.signature ORDER BY t.id;
CREATE INDEX ix_kb_sol_core_account_key_rows_pubkey ON kb_sol_core_account_key_rows (pubkey, slot);

CREATE TABLE kb_sol_core_log_rows (
    transaction_id INTEGER NOT NULL,
    log_index INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    instruction_path TEXT,
    CONSTRAINT pk_kb_sol_core_log_rows PRIMARY KEY (transaction_id, log_index),
    CONSTRAINT ck_kb_sol_core_log_rows_kind CHECK (
        kind IN ('log', 'invoke', 'success', 'consumed', 'data', 'return', 'failed', 'consumption', 'truncated', 'other')
    )
) WITHOUT ROWID;
INSERT INTO kb_sol_core_log_rows
SELECT t.id, l.log_index, l.kind, l.text, l.text_hash, l.instruction_path
FROM kb_sol_core_transactions t JOIN kb_sol_core_logs l ON l.signature = t.signature ORDER BY t.id;

CREATE TRIGGER tr_kb_sol_core_transactions_delete AFTER DELETE ON kb_sol_core_transactions BEGIN
    DELETE FROM kb_sol_core_account_key_rows WHERE transaction_id = OLD.id;
    DELETE FROM kb_sol_core_log_rows WHERE transaction_id = OLD.id;
END;

DROP INDEX ux_kb_sol_core_account_keys_position;
DROP INDEX ix_kb_sol_core_account_keys_pubkey;
DROP INDEX ux_kb_sol_core_logs_position;
DROP TABLE kb_sol_core_account_keys;
DROP TABLE kb_sol_core_logs;

-- A row's id is its transaction's, followed by 24 bits for its position.
CREATE VIEW kb_sol_core_account_keys AS
SELECT r.transaction_id * 16777216 + r.account_index AS id, t.signature, r.slot,
    r.account_index, r.pubkey, r.is_signer, r.is_writable, r.is_write_demoted, r.lookup_table, r.lookup_index, t.created_at
FROM kb_sol_core_account_key_rows r JOIN kb_sol_core_transactions t ON t.id = r.transaction_id;

CREATE VIEW kb_sol_core_logs AS
SELECT r.transaction_id * 16777216 + r.log_index AS id, t.signature, t.slot,
    r.log_index, r.kind, r.text, r.text_hash, r.instruction_path, t.created_at
FROM kb_sol_core_log_rows r JOIN kb_sol_core_transactions t ON t.id = r.transaction_id;

-- Both views can be written to.
CREATE TRIGGER tr_kb_sol_core_account_keys_insert INSTEAD OF INSERT ON kb_sol_core_account_keys BEGIN
    INSERT INTO kb_sol_core_account_key_rows VALUES (
        (SELECT id FROM kb_sol_core_transactions WHERE signature = NEW.signature),
        NEW.account_index, NEW.pubkey, NEW.is_signer, NEW.is_writable, NEW.is_write_demoted, NEW.lookup_table, NEW.lookup_index, NEW.slot
    );
END;
CREATE TRIGGER tr_kb_sol_core_account_keys_update INSTEAD OF UPDATE ON kb_sol_core_account_keys BEGIN
    UPDATE kb_sol_core_account_key_rows SET account_index = NEW.account_index, pubkey = NEW.pubkey, is_signer = NEW.is_signer,
        is_writable = NEW.is_writable, is_write_demoted = NEW.is_write_demoted, lookup_table = NEW.lookup_table, lookup_index = NEW.lookup_index, slot = NEW.slot
    WHERE transaction_id = OLD.id / 16777216 AND account_index = OLD.account_index;
END;
CREATE TRIGGER tr_kb_sol_core_account_keys_delete INSTEAD OF DELETE ON kb_sol_core_account_keys BEGIN
    DELETE FROM kb_sol_core_account_key_rows WHERE transaction_id = OLD.id / 16777216 AND account_index = OLD.account_index;
END;
CREATE TRIGGER tr_kb_sol_core_logs_insert INSTEAD OF INSERT ON kb_sol_core_logs BEGIN
    INSERT INTO kb_sol_core_log_rows VALUES (
        (SELECT id FROM kb_sol_core_transactions WHERE signature = NEW.signature),
        NEW.log_index, NEW.kind, NEW.text, NEW.text_hash, NEW.instruction_path
    );
END;
CREATE TRIGGER tr_kb_sol_core_logs_update INSTEAD OF UPDATE ON kb_sol_core_logs BEGIN
    UPDATE kb_sol_core_log_rows SET log_index = NEW.log_index, kind = NEW.kind, text = NEW.text,
        text_hash = NEW.text_hash, instruction_path = NEW.instruction_path
    WHERE transaction_id = OLD.id / 16777216 AND log_index = OLD.log_index;
END;
CREATE TRIGGER tr_kb_sol_core_logs_delete INSTEAD OF DELETE ON kb_sol_core_logs BEGIN
    DELETE FROM kb_sol_core_log_rows WHERE transaction_id = OLD.id / 16777216 AND log_index = OLD.log_index;
END;
