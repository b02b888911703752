CREATE OR REPLACE VIEW kb_sol_core_owner_activity AS
SELECT a.signature, t.slot, t.block_time, t.transaction_index, a.owner, a.component, a.mint, a.decimals, a.delta
FROM (
    SELECT k.signature, k.pubkey AS owner, 'fee' AS component, CAST(NULL AS TEXT) COLLATE "C" AS mint, 9 AS decimals,
        -p.fee AS delta
    FROM kb_sol_core_account_keys k
    JOIN kb_sol_core_transactions p ON p.signature = k.signature
    WHERE k.account_index = 0

    UNION ALL
    -- Lamports outside token accounts, without the fee.
    SELECT k.signature, k.pubkey, 'sol', NULL, 9,
        COALESCE(n.delta, 0) + CASE WHEN k.account_index = 0 THEN p.fee ELSE 0 END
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
        CASE WHEN pre_owner <> post_owner THEN post_amount ELSE delta END
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND post_amount IS NOT NULL

    UNION ALL
    -- The owner before, if it closed the account or gave it away.
    SELECT signature, pre_owner, 'token', mint, decimals, -pre_amount
    FROM kb_sol_core_balance_changes
    WHERE kind <> 'native' AND (post_amount IS NULL OR pre_owner <> post_owner)

    UNION ALL
    -- The lamports of a token account, without those that its wrapped SOL already counts.
    SELECT b.signature, b.post_owner, 'rent', NULL, 9, (
        SELECT SUM(CASE WHEN s.kind = 'native' THEN s.delta ELSE -s.delta END)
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
        SELECT SUM(CASE WHEN s.kind = 'native' THEN s.delta ELSE -s.delta END)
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

DROP TABLE kb_sol_agg_pruned_candles;
DROP TABLE kb_sol_agg_pruned_trades;
ALTER TABLE kb_sol_decode_decoded_events DROP COLUMN has_fields;
DROP INDEX ix_kb_sol_core_balance_changes_inferred_owner;
ALTER TABLE kb_sol_core_balance_changes DROP COLUMN inferred_owner;
ALTER TABLE kb_sol_core_transactions DROP COLUMN token_changes_known;
ALTER TABLE kb_sol_core_transactions DROP COLUMN logs_match_calls;
DELETE FROM kb_sol_ops_settings WHERE name = 'candles_version';
DELETE FROM kb_sol_agg_pair_candles WHERE open IS NULL;
ALTER TABLE kb_sol_agg_pair_candles
    ALTER open SET NOT NULL, ALTER high SET NOT NULL, ALTER low SET NOT NULL, ALTER close SET NOT NULL;
