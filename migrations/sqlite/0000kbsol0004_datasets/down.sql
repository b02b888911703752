DROP VIEW kb_sol_core_owner_activity;
DROP TABLE kb_sol_agg_pruned_candles;
DROP TABLE kb_sol_agg_pruned_trades;
ALTER TABLE kb_sol_decode_decoded_events DROP COLUMN has_fields;
DROP INDEX ix_kb_sol_core_balance_changes_inferred_owner;
ALTER TABLE kb_sol_core_balance_changes DROP COLUMN inferred_owner;
ALTER TABLE kb_sol_core_transactions DROP COLUMN token_changes_known;
ALTER TABLE kb_sol_core_transactions DROP COLUMN logs_match_calls;
DELETE FROM kb_sol_ops_settings WHERE name = 'candles_version';
DELETE FROM kb_sol_agg_pair_candles WHERE open IS NULL;

UPDATE kb_sol_core_transactions SET
    fee = iif(typeof(fee) = 'text', ltrim(fee, '0'), CAST(fee AS TEXT)),
    priority_fee = iif(typeof(priority_fee) = 'text', ltrim(priority_fee, '0'), CAST(priority_fee AS TEXT)),
    compute_unit_price = iif(typeof(compute_unit_price) = 'text', ltrim(compute_unit_price, '0'), CAST(compute_unit_price AS TEXT));
UPDATE kb_sol_core_balance_changes SET
    pre_amount = iif(typeof(pre_amount) = 'text', ltrim(pre_amount, '0'), CAST(pre_amount AS TEXT)),
    post_amount = iif(typeof(post_amount) = 'text', ltrim(post_amount, '0'), CAST(post_amount AS TEXT)),
    delta = iif(typeof(delta) = 'text', ltrim(delta, '0'), CAST(delta AS TEXT));
UPDATE kb_sol_mat_trade_events SET
    input_amount = iif(typeof(input_amount) = 'text', ltrim(input_amount, '0'), CAST(input_amount AS TEXT)),
    paid_amount = iif(typeof(paid_amount) = 'text', ltrim(paid_amount, '0'), CAST(paid_amount AS TEXT)),
    output_amount = iif(typeof(output_amount) = 'text', ltrim(output_amount, '0'), CAST(output_amount AS TEXT)),
    received_amount = iif(typeof(received_amount) = 'text', ltrim(received_amount, '0'), CAST(received_amount AS TEXT));
UPDATE kb_sol_mat_route_events SET
    input_amount = iif(typeof(input_amount) = 'text', ltrim(input_amount, '0'), CAST(input_amount AS TEXT)),
    output_amount = iif(typeof(output_amount) = 'text', ltrim(output_amount, '0'), CAST(output_amount AS TEXT));
UPDATE kb_sol_agg_pair_candles SET
    base_volume = iif(typeof(base_volume) = 'text', ltrim(base_volume, '0'), CAST(base_volume AS TEXT)),
    quote_volume = iif(typeof(quote_volume) = 'text', ltrim(quote_volume, '0'), CAST(quote_volume AS TEXT));
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = replace(replace(replace(sql,
    ' fee,', ' fee TEXT,'),
    ' priority_fee,', ' priority_fee TEXT,'),
    ' compute_unit_price,', ' compute_unit_price TEXT,')
WHERE type = 'table' AND name = 'kb_sol_core_transactions';
UPDATE sqlite_master SET sql = replace(replace(replace(sql,
    ' pre_amount,', ' pre_amount TEXT,'),
    ' post_amount,', ' post_amount TEXT,'),
    ' delta NOT NULL,', ' delta TEXT NOT NULL,')
WHERE type = 'table' AND name = 'kb_sol_core_balance_changes';
UPDATE sqlite_master SET sql = replace(replace(replace(replace(sql,
    ' input_amount NOT NULL,', ' input_amount TEXT NOT NULL,'),
    ' paid_amount,', ' paid_amount TEXT,'),
    ' output_amount NOT NULL,', ' output_amount TEXT NOT NULL,'),
    ' received_amount,', ' received_amount TEXT,')
WHERE type = 'table' AND name = 'kb_sol_mat_trade_events';
UPDATE sqlite_master SET sql = replace(replace(sql,
    ' input_amount NOT NULL,', ' input_amount TEXT NOT NULL,'),
    ' output_amount NOT NULL,', ' output_amount TEXT NOT NULL,')
WHERE type = 'table' AND name = 'kb_sol_mat_route_events';
UPDATE sqlite_master SET sql = replace(replace(replace(replace(replace(replace(sql,
    ' base_volume NOT NULL,', ' base_volume TEXT NOT NULL,'),
    ' quote_volume NOT NULL,', ' quote_volume TEXT NOT NULL,'),
    ' open REAL,', ' open REAL NOT NULL,'),
    ' high REAL,', ' high REAL NOT NULL,'),
    ' low REAL,', ' low REAL NOT NULL,'),
    ' close REAL,', ' close REAL NOT NULL,')
WHERE type = 'table' AND name = 'kb_sol_agg_pair_candles';
PRAGMA writable_schema = RESET;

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
