-- docs/trades.md and docs/markets.md describe these tables. The engine then recomputes every candle.

ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN vwap REAL;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN buy_base_volume;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN buy_quote_volume;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN sell_base_volume;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN sell_quote_volume;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN priced_base_volume;
ALTER TABLE kb_sol_agg_pair_candles ADD COLUMN priced_quote_volume;

ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN vwap REAL;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN buy_base_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN buy_quote_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN sell_base_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN sell_quote_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN priced_base_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN priced_quote_volume;
ALTER TABLE kb_sol_agg_pruned_candles ADD COLUMN pool TEXT;

ALTER TABLE kb_sol_agg_pruned_trades ADD COLUMN pool TEXT;
ALTER TABLE kb_sol_agg_pruned_trades ADD COLUMN side TEXT;

-- What was pruned names no pool. The catalog outlives trades, so if it has only one for the pair, that is it.
UPDATE kb_sol_agg_pruned_candles AS t SET pool = (
    SELECT CASE WHEN count(*) = 1 THEN min(p.pool) END FROM kb_sol_catalog_pools p
    WHERE p.base_mint = t.base_mint AND p.quote_mint = t.quote_mint
);
UPDATE kb_sol_agg_pruned_trades AS t SET pool = (
    SELECT CASE WHEN count(*) = 1 THEN min(p.pool) END FROM kb_sol_catalog_pools p
    WHERE p.base_mint = t.base_mint AND p.quote_mint = t.quote_mint
);

-- Every trade of a pruned candle set a price, which was the quotient of its amounts.
UPDATE kb_sol_agg_pruned_candles AS t SET priced_base_volume = base_volume, priced_quote_volume = quote_volume, vwap = (
    SELECT CAST(t.quote_volume AS REAL) / NULLIF(CAST(t.base_volume AS REAL), 0)
        * CAST('1e' || (b.decimals - q.decimals) AS REAL)
    FROM kb_sol_catalog_tokens b, kb_sol_catalog_tokens q
    WHERE b.mint = t.base_mint AND q.mint = t.quote_mint
);

CREATE TABLE kb_sol_agg_pool_candles (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_pool_candles PRIMARY KEY,
    pool TEXT NOT NULL,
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
    vwap REAL,
    buy_base_volume,
    buy_quote_volume,
    sell_base_volume,
    sell_quote_volume,
    priced_base_volume,
    priced_quote_volume,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_agg_pool_candles_resolution CHECK (resolution = '1m')
);
CREATE UNIQUE INDEX ux_kb_sol_agg_pool_candles_start
    ON kb_sol_agg_pool_candles (pool, resolution, start_time, base_mint, quote_mint);
CREATE INDEX ix_kb_sol_agg_pool_candles_time ON kb_sol_agg_pool_candles (start_time, base_mint);

CREATE TABLE kb_sol_agg_usd_prices (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_agg_usd_prices PRIMARY KEY,
    mint TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    price REAL NOT NULL,
    rate REAL NOT NULL,
    weight REAL NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_agg_usd_prices_start ON kb_sol_agg_usd_prices (mint, start_time);
CREATE INDEX ix_kb_sol_agg_usd_prices_time ON kb_sol_agg_usd_prices (start_time);

-- `unit` is the base units in a whole token, and `par` a stablecoin's price where no trade gives one.
CREATE VIEW kb_sol_catalog_quotes (rank, symbol, mint, unit, par) AS VALUES
    (1, 'USDC', 'EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v', 1000000, 1),
    (2, 'USDT', 'Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB', 1000000, 1),
    (3, 'USD1', 'USD1ttGY1N17NEEHLmELoaybftRBUSErhqYiQzvEmuB', 1000000, 1),
    (4, 'PYUSD', '2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo', 1000000, 1),
    (5, 'USDG', '2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH', 1000000, 1),
    (6, 'USDS', 'USDSwr9ApdHk5bvJKMjzff41FfuX8bSxdKcR81vTwcA', 1000000, 1),
    (7, 'USDe', 'DEkqHyPN7GMRJ5cArtQFAWefqbZb33Hyf6s5iCwjEonT', 1000000000, 1),
    (8, 'SOL', 'So11111111111111111111111111111111111111112', 1000000000, NULL),
    (9, 'JitoSOL', 'J1toso1uCk3RLmjorhTtrVwY9HJ7X8V9yYac6Y7kGCPn', 1000000000, NULL),
    (10, 'mSOL', 'mSoLzYCxHdYgdzU16g5QSh3i5K3z3KZK7ytfqcJm7So', 1000000000, NULL),
    (11, 'JupSOL', 'jupSoLaHXQiZZTSfEWMTRRgpnyFm8f6sZdosWBjx93v', 1000000000, NULL),
    (12, 'bSOL', 'bSo13r4TkiE4KumL71LsHTPpL2euBYLFx6h9HP3piy1', 1000000000, NULL),
    (13, 'INF', '5oVNBeEEQvYi1cX3ir8Dx5n1P7pdxydbGF2X4TxVusJm', 1000000000, NULL),
    (14, 'hSOL', 'he1iusmfkpAdwvxLNGV8Y1iSbj4rUy6yMhEA3fotn9A', 1000000000, NULL),
    (15, 'stSOL', '7dHbWXmci3dT8UFYWYZweBLXgycu7Y3iL6trKn1Y7ARj', 1000000000, NULL);

-- A row has the price of its own minute, else the latest of the 15 before it, else the earliest of the 15 after it.
CREATE VIEW kb_sol_mat_trade_values AS
SELECT t.signature, t.slot, t.block_time, t.instruction_path, t.leg_index, t.surface, t.pool, t.trader, t.base_mint, t.quote_mint,
    t.side, CAST(CASE WHEN t.input_mint = q.mint THEN t.input_amount ELSE t.output_amount END AS REAL) / q.unit * COALESCE(
        (SELECT p.price FROM kb_sol_agg_usd_prices p
            WHERE p.mint = q.mint AND p.start_time <= t.block_time AND p.start_time > t.block_time - 960 ORDER BY p.start_time DESC LIMIT 1),
        (SELECT p.price FROM kb_sol_agg_usd_prices p
            WHERE p.mint = q.mint AND p.start_time > t.block_time AND p.start_time <= t.block_time + 900 ORDER BY p.start_time LIMIT 1),
        q.par
    ) AS value_usd
FROM kb_sol_mat_trade_events t
LEFT JOIN kb_sol_catalog_quotes q ON q.mint = t.quote_mint;

CREATE VIEW kb_sol_mat_swap_values AS
SELECT s.signature, s.slot, s.block_time, s.swap_index, s.trader, s.input_mint, s.output_mint,
    CAST(CASE WHEN s.input_mint = q.mint THEN s.input_amount ELSE s.output_amount END AS REAL) / q.unit * COALESCE(
        (SELECT p.price FROM kb_sol_agg_usd_prices p
            WHERE p.mint = q.mint AND p.start_time <= s.block_time AND p.start_time > s.block_time - 960 ORDER BY p.start_time DESC LIMIT 1),
        (SELECT p.price FROM kb_sol_agg_usd_prices p
            WHERE p.mint = q.mint AND p.start_time > s.block_time AND p.start_time <= s.block_time + 900 ORDER BY p.start_time LIMIT 1),
        q.par
    ) AS value_usd
FROM kb_sol_mat_swap_events s
LEFT JOIN kb_sol_catalog_quotes i ON i.mint = s.input_mint
LEFT JOIN kb_sol_catalog_quotes o ON o.mint = s.output_mint
LEFT JOIN kb_sol_catalog_quotes q ON q.rank = CASE WHEN i.rank IS NULL OR o.rank < i.rank THEN o.rank ELSE i.rank END;

CREATE VIEW kb_sol_agg_pair_minute_values AS
SELECT base_mint, quote_mint, start_time, trade_count, open * rate AS open_usd, high * rate AS high_usd,
    low * rate AS low_usd, close * rate AS close_usd, CAST(quote_volume AS REAL) / unit * rate AS volume_usd
FROM (
    SELECT c.base_mint, c.quote_mint, c.start_time, c.trade_count, c.open, c.high, c.low, c.close, c.quote_volume, q.unit,
        COALESCE(
            (SELECT p.price FROM kb_sol_agg_usd_prices p
                WHERE p.mint = q.mint AND p.start_time <= c.start_time AND p.start_time > c.start_time - 960 ORDER BY p.start_time DESC LIMIT 1),
            (SELECT p.price FROM kb_sol_agg_usd_prices p
                WHERE p.mint = q.mint AND p.start_time > c.start_time AND p.start_time <= c.start_time + 900 ORDER BY p.start_time LIMIT 1),
            q.par
        ) AS rate
    FROM kb_sol_agg_pair_candles c
    LEFT JOIN kb_sol_catalog_quotes q ON q.mint = c.quote_mint
    WHERE c.resolution = '1m'
) minutes;

CREATE VIEW kb_sol_agg_pool_minute_values AS
SELECT pool, base_mint, quote_mint, start_time, trade_count, open * rate AS open_usd, high * rate AS high_usd,
    low * rate AS low_usd, close * rate AS close_usd, CAST(quote_volume AS REAL) / unit * rate AS volume_usd
FROM (
    SELECT c.pool, c.base_mint, c.quote_mint, c.start_time, c.trade_count, c.open, c.high, c.low, c.close, c.quote_volume, q.unit,
        COALESCE(
            (SELECT p.price FROM kb_sol_agg_usd_prices p
                WHERE p.mint = q.mint AND p.start_time <= c.start_time AND p.start_time > c.start_time - 960 ORDER BY p.start_time DESC LIMIT 1),
            (SELECT p.price FROM kb_sol_agg_usd_prices p
                WHERE p.mint = q.mint AND p.start_time > c.start_time AND p.start_time <= c.start_time + 900 ORDER BY p.start_time LIMIT 1),
            q.par
        ) AS rate
    FROM kb_sol_agg_pool_candles c
    LEFT JOIN kb_sol_catalog_quotes q ON q.mint = c.quote_mint
    WHERE c.resolution = '1m'
) minutes;
