CREATE OR REPLACE VIEW kb_sol_core_owner_activity AS
SELECT a.signature, t.slot, t.block_time, t.transaction_index, a.owner, a.component, a.mint, a.decimals,
    a.amount + a.sign * a.other AS delta
FROM (
    SELECT k.signature, k.pubkey AS owner, 'fee' AS component, CAST(NULL AS TEXT) COLLATE "C" AS mint, 9 AS decimals,
        0 AS amount, -1 AS sign, p.fee AS other
    FROM kb_sol_core_account_keys k
    JOIN kb_sol_core_transactions p ON p.signature = k.signature
    WHERE k.account_index = 0

    UNION ALL
    -- Lamports outside token accounts, without the fee.
    SELECT k.signature, k.pubkey, 'sol', NULL, 9, COALESCE(n.delta, 0), 1, CASE WHEN k.account_index = 0 THEN p.fee ELSE 0 END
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
    SELECT signature, post_owner, 'token', mint, decimals, CASE WHEN pre_owner <> post_owner THEN post_amount ELSE delta END, 1, 0
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND inferred_owner IS NULL AND post_amount IS NOT NULL

    UNION ALL
    -- The owner before, if it closed the account or gave it away.
    SELECT signature, pre_owner, 'token', mint, decimals, 0, -1, pre_amount
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND inferred_owner IS NULL AND (post_amount IS NULL OR pre_owner <> post_owner)

    UNION ALL
    -- The owner that the instructions show, where the source names none.
    SELECT signature, inferred_owner, 'token', mint, decimals, delta, 1, 0
    FROM kb_sol_core_balance_changes
    WHERE inferred_owner IS NOT NULL

    UNION ALL
    -- The lamports of a token account, without those that its wrapped SOL already counts. They go with its last row.
    SELECT b.signature, b.owner, 'rent', NULL, 9, COALESCE((
        SELECT s.delta FROM kb_sol_core_balance_changes s
        WHERE s.signature = b.signature AND s.account_index = b.account_index AND s.kind = 'native'
    ), 0), -1, COALESCE((
        SELECT SUM(s.delta) FROM kb_sol_core_balance_changes s
        WHERE s.signature = b.signature AND s.account_index = b.account_index
            AND s.mint IN ('So11111111111111111111111111111111111111112', '9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP')
    ), 0)
    FROM (
        SELECT signature, account_index, balance_change_index, post_owner AS owner FROM kb_sol_core_balance_changes
        WHERE kind <> 'native' AND inferred_owner IS NULL AND post_amount IS NOT NULL
        UNION ALL
        SELECT signature, account_index, balance_change_index, pre_owner FROM kb_sol_core_balance_changes
        WHERE kind <> 'native' AND inferred_owner IS NULL AND post_amount IS NULL
        UNION ALL
        SELECT signature, account_index, balance_change_index, inferred_owner FROM kb_sol_core_balance_changes
        WHERE inferred_owner IS NOT NULL
    ) b
    WHERE NOT EXISTS (
        SELECT 1 FROM kb_sol_core_balance_changes later
        WHERE later.signature = b.signature AND later.account_index = b.account_index
            AND later.balance_change_index > b.balance_change_index
    )
) a
JOIN kb_sol_core_transactions t ON t.signature = a.signature
WHERE a.amount + a.sign * a.other <> 0;

CREATE OR REPLACE VIEW kb_sol_core_calls AS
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
    ARRAY(
        SELECT k.pubkey
        FROM unnest(c.account_indexes) WITH ORDINALITY AS a (account_index, position)
        JOIN kb_sol_core_account_keys k ON k.signature = c.signature AND k.account_index = a.account_index
        ORDER BY a.position
    ) AS accounts,
    c.data,
    c.outcome,
    c.compute_units,
    c.compute_units - (
        SELECT CAST(COALESCE(SUM(child.compute_units), 0) AS BIGINT)
        FROM kb_sol_core_inner_instructions child
        WHERE child.signature = c.signature AND child.parent_path = c.instruction_path
    ) AS own_compute_units,
    c.return_data
FROM (
    SELECT signature, instruction_path, CAST(NULL AS TEXT) COLLATE "C" AS parent_path, CAST(1 AS SMALLINT) AS stack_height,
        execution_index, program_id, account_indexes, data, outcome, compute_units, return_data
    FROM kb_sol_core_instructions
    UNION ALL
    SELECT signature, instruction_path, parent_path, stack_height,
        execution_index, program_id, account_indexes, data, outcome, compute_units, return_data
    FROM kb_sol_core_inner_instructions
) c
JOIN kb_sol_core_transactions t ON t.signature = c.signature;

-- The triggers go with it.
DROP FUNCTION kb_sol_ops_count_rows CASCADE;
DROP TABLE kb_sol_ops_row_counts;
DROP INDEX ix_kb_sol_core_transactions_time_16;
DROP INDEX ix_kb_sol_core_transactions_time_8;
DROP INDEX ix_kb_sol_core_transactions_time;
