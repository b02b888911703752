-- docs/schema.md describes these tables.

-- These would go silently with the two tables that become views. Anything else that depends on them stops the DROP.
DO $$
DECLARE
    replaced oid[] := ARRAY['kb_sol_core_account_keys'::regclass, 'kb_sol_core_logs'::regclass];
    names text := (
        SELECT string_agg(name, ', ') FROM (
            SELECT 'the trigger ' || tgname FROM pg_trigger WHERE tgrelid = ANY (replaced) AND NOT tgisinternal
            UNION SELECT 'row security' FROM pg_class WHERE oid = ANY (replaced) AND relrowsecurity
            UNION SELECT 'the publication ' || pubname FROM pg_publication p
                JOIN pg_publication_rel r ON r.prpubid = p.oid WHERE r.prrelid = ANY (replaced)
        ) own (name)
    );
BEGIN
    IF names IS NOT NULL THEN
        RAISE 'kb_sol_core_account_keys or kb_sol_core_logs has something of yours (%); drop it, and migrate again', names;
    END IF;
END $$;

ALTER TABLE kb_sol_core_transactions ADD COLUMN omitted_tables INTEGER;
CREATE INDEX ix_kb_sol_core_transactions_omitted
    ON kb_sol_core_transactions (omitted_tables, slot, signature) WHERE omitted_tables IS NOT NULL;
DROP INDEX ix_kb_sol_core_transactions_slot;
CREATE INDEX ix_kb_sol_core_transactions_slot ON kb_sol_core_transactions (slot);

ALTER TABLE kb_sol_ops_stale_slots ADD COLUMN added_json TEXT;

ALTER TABLE kb_sol_ops_processing_ledger ADD COLUMN later_steps_json JSONB;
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
SELECT (s.step ->> 0) COLLATE "C", (s.step ->> 1) COLLATE "C", (s.step ->> 2) COLLATE "C",
    l.signature || COALESCE(':' || p.path, ''), l.signature, l.slot, l.input_hash, 'succeeded', CAST(s.step ->> 3 AS INTEGER),
    NULL, NULL
FROM kb_sol_ops_processing_ledger l, jsonb_array_elements(l.later_steps_json) s (step), jsonb_array_elements_text(s.step -> 4) p (path);

CREATE TABLE kb_sol_core_account_key_rows (
    transaction_id BIGINT NOT NULL,
    account_index SMALLINT NOT NULL,
    pubkey TEXT COLLATE "C" NOT NULL,
    is_signer BOOLEAN NOT NULL,
    is_writable BOOLEAN NOT NULL,
    is_write_demoted BOOLEAN NOT NULL,
    lookup_table TEXT COLLATE "C",
    lookup_index SMALLINT,
    slot BIGINT NOT NULL,
    CONSTRAINT pk_kb_sol_core_account_key_rows PRIMARY KEY (transaction_id, account_index),
    CONSTRAINT ck_kb_sol_core_account_key_rows_lookup CHECK ((lookup_table IS NULL) = (lookup_index IS NULL))
);
INSERT INTO kb_sol_core_account_key_rows
SELECT t.id, k.account_index, k.pubkey, k.is_signer, k.is_writable, k.is_write_demoted, k.lookup_table, k.lookup_index, k.slot
FROM kb_sol_core_transactions t JOIN kb_sol_core_account_keys k ON k.signature = t.signature ORDER BY t.id;
CREATE INDEX ix_kb_sol_core_account_key_rows_pubkey ON kb_sol_core_account_key_rows (pubkey, slot);

CREATE TABLE kb_sol_core_log_rows (
    transaction_id BIGINT NOT NULL,
    log_index INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    instruction_path TEXT COLLATE "C",
    CONSTRAINT pk_kb_sol_core_log_rows PRIMARY KEY (transaction_id, log_index),
    CONSTRAINT ck_kb_sol_core_log_rows_kind CHECK (
        kind IN ('log', 'invoke', 'success', 'consumed', 'data', 'return', 'failed', 'consumption', 'truncated', 'other')
    )
);
INSERT INTO kb_sol_core_log_rows
SELECT t.id, l.log_index, l.kind, l.text, l.text_hash, l.instruction_path
FROM kb_sol_core_transactions t JOIN kb_sol_core_logs l ON l.signature = t.signature ORDER BY t.id;

-- A foreign key would check each of these rows, which takes a fifth of the time of a load.
CREATE FUNCTION kb_sol_core_delete_rows () RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    child text;
BEGIN
    FOREACH child IN ARRAY ARRAY['kb_sol_core_account_key_rows', 'kb_sol_core_log_rows'] LOOP
        IF TG_OP = 'TRUNCATE' THEN
            EXECUTE format('TRUNCATE %I.%I', TG_TABLE_SCHEMA, child);
        ELSE
            EXECUTE format(
                'DELETE FROM %I.%I WHERE transaction_id = ANY (ARRAY(SELECT id FROM old_rows))', TG_TABLE_SCHEMA, child
            );
        END IF;
    END LOOP;
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION kb_sol_core_delete_rows FROM PUBLIC;
CREATE TRIGGER tr_kb_sol_core_transactions_delete AFTER DELETE ON kb_sol_core_transactions
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION kb_sol_core_delete_rows();
CREATE TRIGGER tr_kb_sol_core_transactions_truncate AFTER TRUNCATE ON kb_sol_core_transactions
    EXECUTE FUNCTION kb_sol_core_delete_rows();

DROP INDEX ux_kb_sol_core_account_keys_position;
DROP INDEX ix_kb_sol_core_account_keys_pubkey;
DROP INDEX ux_kb_sol_core_logs_position;
ALTER TABLE kb_sol_core_account_keys RENAME TO kb_sol_replaced_account_keys;
ALTER TABLE kb_sol_core_logs RENAME TO kb_sol_replaced_logs;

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
CREATE RULE on_insert AS ON INSERT TO kb_sol_core_account_keys DO INSTEAD
    INSERT INTO kb_sol_core_account_key_rows VALUES (
        (SELECT id FROM kb_sol_core_transactions WHERE signature = NEW.signature),
        NEW.account_index, NEW.pubkey, NEW.is_signer, NEW.is_writable, NEW.is_write_demoted, NEW.lookup_table, NEW.lookup_index, NEW.slot
    );
CREATE RULE on_update AS ON UPDATE TO kb_sol_core_account_keys DO INSTEAD
    UPDATE kb_sol_core_account_key_rows SET account_index = NEW.account_index, pubkey = NEW.pubkey, is_signer = NEW.is_signer,
        is_writable = NEW.is_writable, is_write_demoted = NEW.is_write_demoted, lookup_table = NEW.lookup_table, lookup_index = NEW.lookup_index, slot = NEW.slot
    WHERE transaction_id = OLD.id / 16777216 AND account_index = OLD.account_index;
CREATE RULE on_delete AS ON DELETE TO kb_sol_core_account_keys DO INSTEAD
    DELETE FROM kb_sol_core_account_key_rows WHERE transaction_id = OLD.id / 16777216 AND account_index = OLD.account_index;
CREATE RULE on_insert AS ON INSERT TO kb_sol_core_logs DO INSTEAD
    INSERT INTO kb_sol_core_log_rows VALUES (
        (SELECT id FROM kb_sol_core_transactions WHERE signature = NEW.signature),
        NEW.log_index, NEW.kind, NEW.text, NEW.text_hash, NEW.instruction_path
    );
CREATE RULE on_update AS ON UPDATE TO kb_sol_core_logs DO INSTEAD
    UPDATE kb_sol_core_log_rows SET log_index = NEW.log_index, kind = NEW.kind, text = NEW.text,
        text_hash = NEW.text_hash, instruction_path = NEW.instruction_path
    WHERE transaction_id = OLD.id / 16777216 AND log_index = OLD.log_index;
CREATE RULE on_delete AS ON DELETE TO kb_sol_core_logs DO INSTEAD
    DELETE FROM kb_sol_core_log_rows WHERE transaction_id = OLD.id / 16777216 AND log_index = OLD.log_index;

-- Views and grants follow a table that is renamed, so they are moved to what now has its name.
DO $$
DECLARE
    item record;
BEGIN
    FOR item IN
        SELECT DISTINCT v.oid::regclass AS name, v.reloptions FROM pg_depend d
        JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
        JOIN pg_class v ON v.oid = r.ev_class AND v.relkind = 'v'
        WHERE d.refobjid IN ('kb_sol_replaced_account_keys'::regclass, 'kb_sol_replaced_logs'::regclass) AND d.refobjid <> v.oid
    LOOP
        EXECUTE format(
            'CREATE OR REPLACE VIEW %s %s AS %s', item.name, 'WITH (' || array_to_string(item.reloptions, ', ') || ')',
            replace(pg_get_viewdef(item.name), 'kb_sol_replaced_', 'kb_sol_core_')
        );
    END LOOP;
    FOR item IN
        SELECT a.privilege_type, t.names, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
        FROM (VALUES
            ('kb_sol_replaced_account_keys'::regclass, 'kb_sol_core_account_keys, kb_sol_core_account_key_rows'),
            ('kb_sol_replaced_logs'::regclass, 'kb_sol_core_logs, kb_sol_core_log_rows')
        ) t (oid, names)
        JOIN pg_class c ON c.oid = t.oid, aclexplode(c.relacl) a
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s', item.privilege_type, item.names, item.grantee);
    END LOOP;
END $$;
DROP TABLE kb_sol_replaced_account_keys, kb_sol_replaced_logs;
