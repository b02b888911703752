-- docs/schema.md describes these tables.

ALTER TABLE kb_sol_core_transactions ADD COLUMN logs_match_calls INTEGER;
ALTER TABLE kb_sol_core_transactions ADD COLUMN token_changes_known INTEGER;
ALTER TABLE kb_sol_core_balance_changes ADD COLUMN inferred_owner TEXT;
CREATE INDEX ix_kb_sol_core_balance_changes_inferred_owner
    ON kb_sol_core_balance_changes (inferred_owner, slot) WHERE inferred_owner IS NOT NULL;
ALTER TABLE kb_sol_decode_decoded_events ADD COLUMN has_fields INTEGER NOT NULL DEFAULT 1;

CREATE TABLE kb_sol_agg_pruned_trades (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_pruned_trades PRIMARY KEY,
    signature TEXT NOT NULL,
    slot INTEGER NOT NULL,
    block_time INTEGER NOT NULL,
    transaction_index INTEGER,
    execution_index INTEGER NOT NULL,
    leg_index INTEGER NOT NULL,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    base_amount NOT NULL,
    quote_amount NOT NULL,
    price REAL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE INDEX ix_kb_sol_agg_pruned_trades_signature ON kb_sol_agg_pruned_trades (signature);
CREATE INDEX ix_kb_sol_agg_pruned_trades_time ON kb_sol_agg_pruned_trades (base_mint, quote_mint, block_time);

CREATE TABLE kb_sol_agg_pruned_candles (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_pruned_candles PRIMARY KEY,
    base_mint TEXT NOT NULL,
    quote_mint TEXT NOT NULL,
    resolution TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    open REAL,
    high REAL,
    low REAL,
    close REAL,
    base_volume NOT NULL,
    quote_volume NOT NULL,
    trade_count INTEGER NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE INDEX ix_kb_sol_agg_pruned_candles_start ON kb_sol_agg_pruned_candles (base_mint, quote_mint, start_time);

-- These minutes are all that is left of trades that were deleted. The engine then recomputes every candle.
INSERT INTO kb_sol_agg_pruned_candles
    (base_mint, quote_mint, resolution, start_time, open, high, low, close, trade_count, base_volume, quote_volume)
SELECT base_mint, quote_mint, resolution, start_time, open, high, low, close, trade_count,
    CASE WHEN CAST(CAST(base_volume AS INTEGER) AS TEXT) = base_volume THEN CAST(base_volume AS INTEGER)
        WHEN base_volume LIKE '-%' THEN base_volume ELSE substr(printf('%039d', 0) || base_volume, -39) END,
    CASE WHEN CAST(CAST(quote_volume AS INTEGER) AS TEXT) = quote_volume THEN CAST(quote_volume AS INTEGER)
        WHEN quote_volume LIKE '-%' THEN quote_volume ELSE substr(printf('%039d', 0) || quote_volume, -39) END
FROM kb_sol_agg_pair_candles c
WHERE resolution = '1m' AND trade_count > (
    SELECT count(*) FROM kb_sol_mat_trade_events t
    WHERE t.base_mint = c.base_mint AND t.quote_mint = c.quote_mint
        AND t.block_time >= c.start_time AND t.block_time < c.start_time + 60 AND t.price IS NOT NULL
) AND (base_mint, quote_mint, start_time) NOT IN (
    -- A stale minute lacks trades because they are waiting to be derived again, or have moved to another.
    SELECT base_mint, quote_mint, block_time - block_time % 60 FROM kb_sol_ops_stale_markets WHERE block_time IS NOT NULL
);

-- An amount is an integer if it fits one, and else decimal text, padded so that it sorts. A column with no type keeps
-- each value as it is given. A candle whose trades are all dust has no prices.
--
-- The definitions are changed in place, as SQLite's manual allows where the stored bytes stay valid. Copying the core
-- transactions to a new table would delete every row that refers to them.
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = replace(replace(replace(sql,
    ' fee TEXT,', ' fee,'),
    ' priority_fee TEXT,', ' priority_fee,'),
    ' compute_unit_price TEXT,', ' compute_unit_price,')
WHERE type = 'table' AND name = 'kb_sol_core_transactions';
UPDATE sqlite_master SET sql = replace(replace(replace(sql,
    ' pre_amount TEXT,', ' pre_amount,'),
    ' post_amount TEXT,', ' post_amount,'),
    ' delta TEXT NOT NULL,', ' delta NOT NULL,')
WHERE type = 'table' AND name = 'kb_sol_core_balance_changes';
UPDATE sqlite_master SET sql = replace(replace(replace(replace(sql,
    ' input_amount TEXT NOT NULL,', ' input_amount NOT NULL,'),
    ' paid_amount TEXT,', ' paid_amount,'),
    ' output_amount TEXT NOT NULL,', ' output_amount NOT NULL,'),
    ' received_amount TEXT,', ' received_amount,')
WHERE type = 'table' AND name = 'kb_sol_mat_trade_events';
UPDATE sqlite_master SET sql = replace(replace(sql,
    ' input_amount TEXT NOT NULL,', ' input_amount NOT NULL,'),
    ' output_amount TEXT NOT NULL,', ' output_amount NOT NULL,')
WHERE type = 'table' AND name = 'kb_sol_mat_route_events';
UPDATE sqlite_master SET sql = replace(replace(replace(replace(replace(replace(sql,
    ' base_volume TEXT NOT NULL,', ' base_volume NOT NULL,'),
    ' quote_volume TEXT NOT NULL,', ' quote_volume NOT NULL,'),
    ' open REAL NOT NULL,', ' open REAL,'),
    ' high REAL NOT NULL,', ' high REAL,'),
    ' low REAL NOT NULL,', ' low REAL,'),
    ' close REAL NOT NULL,', ' close REAL,')
WHERE type = 'table' AND name = 'kb_sol_agg_pair_candles';
PRAGMA writable_schema = RESET;

UPDATE kb_sol_core_transactions SET
    fee = CASE WHEN CAST(CAST(fee AS INTEGER) AS TEXT) = fee THEN CAST(fee AS INTEGER)
        WHEN fee LIKE '-%' THEN fee ELSE substr(printf('%020d', 0) || fee, -20) END,
    priority_fee = CASE WHEN CAST(CAST(priority_fee AS INTEGER) AS TEXT) = priority_fee THEN CAST(priority_fee AS INTEGER)
        WHEN priority_fee LIKE '-%' THEN priority_fee ELSE substr(printf('%020d', 0) || priority_fee, -20) END,
    compute_unit_price = CASE WHEN CAST(CAST(compute_unit_price AS INTEGER) AS TEXT) = compute_unit_price THEN CAST(compute_unit_price AS INTEGER)
        WHEN compute_unit_price LIKE '-%' THEN compute_unit_price ELSE substr(printf('%020d', 0) || compute_unit_price, -20) END;
UPDATE kb_sol_core_balance_changes SET
    pre_amount = CASE WHEN CAST(CAST(pre_amount AS INTEGER) AS TEXT) = pre_amount THEN CAST(pre_amount AS INTEGER)
        WHEN pre_amount LIKE '-%' THEN pre_amount ELSE substr(printf('%020d', 0) || pre_amount, -20) END,
    post_amount = CASE WHEN CAST(CAST(post_amount AS INTEGER) AS TEXT) = post_amount THEN CAST(post_amount AS INTEGER)
        WHEN post_amount LIKE '-%' THEN post_amount ELSE substr(printf('%020d', 0) || post_amount, -20) END,
    delta = CASE WHEN CAST(CAST(delta AS INTEGER) AS TEXT) = delta THEN CAST(delta AS INTEGER)
        WHEN delta LIKE '-%' THEN delta ELSE substr(printf('%020d', 0) || delta, -20) END;
UPDATE kb_sol_mat_trade_events SET
    input_amount = CASE WHEN CAST(CAST(input_amount AS INTEGER) AS TEXT) = input_amount THEN CAST(input_amount AS INTEGER)
        WHEN input_amount LIKE '-%' THEN input_amount ELSE substr(printf('%020d', 0) || input_amount, -20) END,
    paid_amount = CASE WHEN CAST(CAST(paid_amount AS INTEGER) AS TEXT) = paid_amount THEN CAST(paid_amount AS INTEGER)
        WHEN paid_amount LIKE '-%' THEN paid_amount ELSE substr(printf('%020d', 0) || paid_amount, -20) END,
    output_amount = CASE WHEN CAST(CAST(output_amount AS INTEGER) AS TEXT) = output_amount THEN CAST(output_amount AS INTEGER)
        WHEN output_amount LIKE '-%' THEN output_amount ELSE substr(printf('%020d', 0) || output_amount, -20) END,
    received_amount = CASE WHEN CAST(CAST(received_amount AS INTEGER) AS TEXT) = received_amount THEN CAST(received_amount AS INTEGER)
        WHEN received_amount LIKE '-%' THEN received_amount ELSE substr(printf('%020d', 0) || received_amount, -20) END;
UPDATE kb_sol_mat_route_events SET
    input_amount = CASE WHEN CAST(CAST(input_amount AS INTEGER) AS TEXT) = input_amount THEN CAST(input_amount AS INTEGER)
        WHEN input_amount LIKE '-%' THEN input_amount ELSE substr(printf('%020d', 0) || input_amount, -20) END,
    output_amount = CASE WHEN CAST(CAST(output_amount AS INTEGER) AS TEXT) = output_amount THEN CAST(output_amount AS INTEGER)
        WHEN output_amount LIKE '-%' THEN output_amount ELSE substr(printf('%020d', 0) || output_amount, -20) END;
UPDATE kb_sol_agg_pair_candles SET
    base_volume = CASE WHEN CAST(CAST(base_volume AS INTEGER) AS TEXT) = base_volume THEN CAST(base_volume AS INTEGER)
        WHEN base_volume LIKE '-%' THEN base_volume ELSE substr(printf('%039d', 0) || base_volume, -39) END,
    quote_volume = CASE WHEN CAST(CAST(quote_volume AS INTEGER) AS TEXT) = quote_volume THEN CAST(quote_volume AS INTEGER)
        WHEN quote_volume LIKE '-%' THEN quote_volume ELSE substr(printf('%039d', 0) || quote_volume, -39) END;

-- A change that does not fit an integer is given as three rows that do, so that SUM is exact or fails, and never rounds.
-- Each branch takes its owner straight from an indexed column, so that a filter on it stays fast.
DROP VIEW kb_sol_core_owner_activity;
CREATE VIEW kb_sol_core_owner_activity AS
SELECT a.signature, t.slot, t.block_time, t.transaction_index, a.owner, a.component, a.mint, a.decimals,
    CASE
        WHEN typeof(a.high * 1000000000000000000 + a.low) = 'integer' THEN iif(part = 0, a.high * 1000000000000000000 + a.low, 0)
        WHEN part = 0 THEN a.high / 2 * 1000000000000000000
        WHEN part = 1 THEN (a.high - a.high / 2) * 1000000000000000000
        ELSE a.low
    END AS delta
FROM (
    -- The change is amount + sign * other, and also high * 10^18 + low.
    SELECT signature, owner, component, mint, decimals,
        CASE typeof(amount) WHEN 'text' THEN CAST(substr(amount, 1, length(amount) - 18) AS INTEGER) ELSE amount / 1000000000000000000 END
        + sign * CASE typeof(other) WHEN 'text' THEN CAST(substr(other, 1, length(other) - 18) AS INTEGER) ELSE other / 1000000000000000000 END AS high,
        CASE typeof(amount) WHEN 'text' THEN CAST(iif(amount LIKE '-%', '-', '') || substr(amount, -18) AS INTEGER)
            ELSE amount % 1000000000000000000 END
        + sign * CASE typeof(other) WHEN 'text' THEN CAST(iif(other LIKE '-%', '-', '') || substr(other, -18) AS INTEGER)
            ELSE other % 1000000000000000000 END AS low
    FROM (
        SELECT k.signature, k.pubkey AS owner, 'fee' AS component, NULL AS mint, 9 AS decimals,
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
            SELECT CASE WHEN count(*) > 1 THEN SUM(s.delta) ELSE MAX(s.delta) END FROM kb_sol_core_balance_changes s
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
    )
) a
JOIN kb_sol_core_transactions t ON t.signature = a.signature
JOIN (SELECT column1 AS part FROM (VALUES (0), (1), (2)))
WHERE delta <> 0;
