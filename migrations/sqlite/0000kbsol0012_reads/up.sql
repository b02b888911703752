-- docs/schema.md describes these tables.

-- The slots of each second, and of each span of 2^8 and of 2^16 seconds.
CREATE INDEX ix_kb_sol_core_transactions_time ON kb_sol_core_transactions (block_time, slot);
CREATE INDEX ix_kb_sol_core_transactions_time_8 ON kb_sol_core_transactions ((block_time >> 8), slot);
CREATE INDEX ix_kb_sol_core_transactions_time_16 ON kb_sol_core_transactions ((block_time >> 16), slot);

CREATE TABLE kb_sol_ops_row_counts (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_row_counts PRIMARY KEY,
    table_name TEXT NOT NULL,
    group_key TEXT NOT NULL,
    row_count INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
-- There is one writer, so a group needs only one row.
CREATE UNIQUE INDEX ix_kb_sol_ops_row_counts_group ON kb_sol_ops_row_counts (table_name, group_key);

INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
SELECT 'kb_sol_raw_transactions', json_array(processing_state, retention_state, error_code, commitment), count(*)
FROM kb_sol_raw_transactions GROUP BY processing_state, retention_state, error_code, commitment;
INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
SELECT 'kb_sol_obs_transaction_observations', json_array(provider, status, latency_ms), count(*)
FROM kb_sol_obs_transaction_observations GROUP BY provider, status, latency_ms;
INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
SELECT 'kb_sol_ops_quarantine', json_array(reason), count(*)
FROM kb_sol_ops_quarantine GROUP BY reason;

CREATE TRIGGER tr_kb_sol_raw_transactions_insert AFTER INSERT ON kb_sol_raw_transactions BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_raw_transactions', json_array(NEW.processing_state, NEW.retention_state, NEW.error_code, NEW.commitment), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_raw_transactions_update AFTER UPDATE OF processing_state, retention_state, error_code, commitment ON kb_sol_raw_transactions
WHEN (OLD.processing_state, OLD.retention_state, OLD.error_code, OLD.commitment)
    IS NOT (NEW.processing_state, NEW.retention_state, NEW.error_code, NEW.commitment) BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_raw_transactions', json_array(OLD.processing_state, OLD.retention_state, OLD.error_code, OLD.commitment), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_raw_transactions', json_array(NEW.processing_state, NEW.retention_state, NEW.error_code, NEW.commitment), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_raw_transactions_delete AFTER DELETE ON kb_sol_raw_transactions BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_raw_transactions', json_array(OLD.processing_state, OLD.retention_state, OLD.error_code, OLD.commitment), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
END;

CREATE TRIGGER tr_kb_sol_obs_transaction_observations_insert AFTER INSERT ON kb_sol_obs_transaction_observations BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_obs_transaction_observations', json_array(NEW.provider, NEW.status, NEW.latency_ms), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_obs_transaction_observations_update AFTER UPDATE OF provider, status, latency_ms ON kb_sol_obs_transaction_observations
WHEN (OLD.provider, OLD.status, OLD.latency_ms)
    IS NOT (NEW.provider, NEW.status, NEW.latency_ms) BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_obs_transaction_observations', json_array(OLD.provider, OLD.status, OLD.latency_ms), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_obs_transaction_observations', json_array(NEW.provider, NEW.status, NEW.latency_ms), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_obs_transaction_observations_delete AFTER DELETE ON kb_sol_obs_transaction_observations BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_obs_transaction_observations', json_array(OLD.provider, OLD.status, OLD.latency_ms), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
END;

CREATE TRIGGER tr_kb_sol_ops_quarantine_insert AFTER INSERT ON kb_sol_ops_quarantine BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_ops_quarantine', json_array(NEW.reason), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_ops_quarantine_update AFTER UPDATE OF reason ON kb_sol_ops_quarantine
WHEN (OLD.reason)
    IS NOT (NEW.reason) BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_ops_quarantine', json_array(OLD.reason), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_ops_quarantine', json_array(NEW.reason), 1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count + 1;
END;
CREATE TRIGGER tr_kb_sol_ops_quarantine_delete AFTER DELETE ON kb_sol_ops_quarantine BEGIN
    INSERT INTO kb_sol_ops_row_counts (table_name, group_key, row_count)
    VALUES ('kb_sol_ops_quarantine', json_array(OLD.reason), -1)
    ON CONFLICT (table_name, group_key) DO UPDATE SET row_count = row_count - 1;
END;

-- In both views each branch joins the transaction itself, so that a filter on its slot reaches an index. Joining on the slot
-- too lets that filter narrow a program's or an owner's rows.
DROP VIEW kb_sol_core_calls;
CREATE VIEW kb_sol_core_calls AS
SELECT
    signature,
    slot,
    block_time,
    transaction_index,
    status AS transaction_status,
    instruction_path,
    parent_path,
    stack_height,
    execution_index,
    program_id,
    (
        SELECT json_group_array((
            SELECT k.pubkey FROM kb_sol_core_account_key_rows k WHERE k.transaction_id = c.id AND k.account_index = a.value
        ))
        FROM json_each(c.account_indexes) a
    ) AS accounts,
    data,
    outcome,
    compute_units,
    compute_units - (
        SELECT CAST(COALESCE(SUM(child.compute_units), 0) AS INTEGER)
        FROM kb_sol_core_inner_instructions child
        WHERE child.signature = c.signature AND child.parent_path = c.instruction_path
    ) AS own_compute_units,
    return_data
FROM (
    SELECT t.id, t.signature, t.slot, t.block_time, t.transaction_index, t.status, i.instruction_path,
        CAST(NULL AS TEXT) AS parent_path, CAST(1 AS INTEGER) AS stack_height,
        i.execution_index, i.program_id, i.account_indexes, i.data, i.outcome, i.compute_units, i.return_data
    FROM kb_sol_core_instructions i JOIN kb_sol_core_transactions t ON t.signature = i.signature AND t.slot = i.slot
    UNION ALL
    SELECT t.id, t.signature, t.slot, t.block_time, t.transaction_index, t.status, i.instruction_path,
        i.parent_path, i.stack_height,
        i.execution_index, i.program_id, i.account_indexes, i.data, i.outcome, i.compute_units, i.return_data
    FROM kb_sol_core_inner_instructions i JOIN kb_sol_core_transactions t ON t.signature = i.signature AND t.slot = i.slot
) c;

-- With IS NOT NULL in place of typeof(), it would walk the whole index of inferred owners.
DROP VIEW kb_sol_core_owner_activity;
CREATE VIEW kb_sol_core_owner_activity AS
WITH tokens AS NOT MATERIALIZED (
    SELECT t.signature, t.slot, t.block_time, t.transaction_index, b.balance_change_index, b.account_index, b.mint, b.decimals,
        b.pre_owner, b.post_owner, b.inferred_owner, b.pre_amount, b.post_amount, b.delta
    FROM kb_sol_core_balance_changes b JOIN kb_sol_core_transactions t ON t.signature = b.signature AND t.slot = b.slot
    WHERE b.kind <> 'native'
), keys AS NOT MATERIALIZED (
    SELECT t.signature, t.slot, t.block_time, t.transaction_index, t.fee, k.account_index, k.pubkey
    FROM kb_sol_core_account_key_rows k JOIN kb_sol_core_transactions t ON t.id = k.transaction_id AND t.slot = k.slot
)
SELECT a.signature, a.slot, a.block_time, a.transaction_index, a.owner, a.component, a.mint, a.decimals,
    CASE
        WHEN typeof(a.high * 1000000000000000000 + a.low) = 'integer' THEN iif(part = 0, a.high * 1000000000000000000 + a.low, 0)
        WHEN part = 0 THEN a.high / 2 * 1000000000000000000
        WHEN part = 1 THEN (a.high - a.high / 2) * 1000000000000000000
        ELSE a.low
    END AS delta
FROM (
    -- The change is amount + sign * other, and also high * 10^18 + low.
    SELECT signature, slot, block_time, transaction_index, owner, component, mint, decimals,
        CASE typeof(amount) WHEN 'text' THEN CAST(substr(amount, 1, length(amount) - 18) AS INTEGER) ELSE amount / 1000000000000000000 END
        + sign * CASE typeof(other) WHEN 'text' THEN CAST(substr(other, 1, length(other) - 18) AS INTEGER) ELSE other / 1000000000000000000 END AS high,
        CASE typeof(amount) WHEN 'text' THEN CAST(iif(amount LIKE '-%', '-', '') || substr(amount, -18) AS INTEGER)
            ELSE amount % 1000000000000000000 END
        + sign * CASE typeof(other) WHEN 'text' THEN CAST(iif(other LIKE '-%', '-', '') || substr(other, -18) AS INTEGER)
            ELSE other % 1000000000000000000 END AS low
    FROM (
        SELECT signature, slot, block_time, transaction_index, pubkey AS owner, 'fee' AS component, NULL AS mint,
            9 AS decimals, 0 AS amount, -1 AS sign, fee AS other
        FROM keys
        WHERE account_index = 0

        UNION ALL
        -- Lamports outside token accounts, without the fee.
        SELECT signature, slot, block_time, transaction_index, pubkey, 'sol', NULL, 9, COALESCE((
            SELECT n.delta FROM kb_sol_core_balance_changes n
            WHERE n.signature = k.signature AND n.account_index = k.account_index AND n.kind = 'native'
        ), 0), 1, CASE WHEN account_index = 0 THEN fee ELSE 0 END
        FROM keys k
        WHERE NOT EXISTS (
            SELECT 1 FROM kb_sol_core_balance_changes b
            WHERE b.signature = k.signature AND b.account_index = k.account_index AND b.kind <> 'native'
        )

        UNION ALL
        -- The owner afterwards. One that took the account over gains all that is in it.
        SELECT signature, slot, block_time, transaction_index, post_owner, 'token', mint, decimals,
            CASE WHEN pre_owner <> post_owner THEN post_amount ELSE delta END, 1, 0
        FROM tokens
        WHERE inferred_owner IS NULL AND post_amount IS NOT NULL

        UNION ALL
        -- The owner before, if it closed the account or gave it away.
        SELECT signature, slot, block_time, transaction_index, pre_owner, 'token', mint, decimals, 0, -1, pre_amount
        FROM tokens
        WHERE inferred_owner IS NULL AND (post_amount IS NULL OR pre_owner <> post_owner)

        UNION ALL
        -- The owner that the instructions show, where the source names none.
        SELECT signature, slot, block_time, transaction_index, inferred_owner, 'token', mint, decimals, delta, 1, 0
        FROM tokens
        WHERE typeof(inferred_owner) <> 'null'

        UNION ALL
        -- The lamports of a token account, without those that its wrapped SOL already counts. They go with its last row.
        SELECT signature, slot, block_time, transaction_index, owner, 'rent', NULL, 9, COALESCE((
            SELECT s.delta FROM kb_sol_core_balance_changes s
            WHERE s.signature = b.signature AND s.account_index = b.account_index AND s.kind = 'native'
        ), 0), -1, COALESCE((
            SELECT CASE WHEN count(*) > 1 THEN SUM(s.delta) ELSE MAX(s.delta) END FROM kb_sol_core_balance_changes s
            WHERE s.signature = b.signature AND s.account_index = b.account_index
                AND s.mint IN ('So11111111111111111111111111111111111111112', '9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP')
        ), 0)
        FROM (
            SELECT signature, slot, block_time, transaction_index, account_index, balance_change_index, post_owner AS owner
            FROM tokens WHERE inferred_owner IS NULL AND post_amount IS NOT NULL
            UNION ALL
            SELECT signature, slot, block_time, transaction_index, account_index, balance_change_index, pre_owner
            FROM tokens WHERE inferred_owner IS NULL AND post_amount IS NULL
            UNION ALL
            SELECT signature, slot, block_time, transaction_index, account_index, balance_change_index, inferred_owner
            FROM tokens WHERE typeof(inferred_owner) <> 'null'
        ) b
        WHERE NOT EXISTS (
            SELECT 1 FROM kb_sol_core_balance_changes later
            WHERE later.signature = b.signature AND later.account_index = b.account_index
                AND later.balance_change_index > b.balance_change_index
        )
    )
) a
CROSS JOIN (SELECT column1 AS part FROM (VALUES (0), (1), (2)))
WHERE delta <> 0;
