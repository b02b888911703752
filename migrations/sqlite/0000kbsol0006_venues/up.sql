-- docs/schema.md describes these tables.

-- The check is widened in place, as SQLite's manual allows where the stored rows stay valid.
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = replace(sql,
    'evidence IN (''event'', ''transfers'', ''both'')',
    'evidence IN (''event'', ''transfers'', ''both'', ''inferred'')')
WHERE type = 'table' AND name = 'kb_sol_mat_trade_events';
PRAGMA writable_schema = RESET;

ALTER TABLE kb_sol_mat_trade_events ADD COLUMN priced_input_amount;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN priced_output_amount;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN fee_mint TEXT;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN lp_fee;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN protocol_fee;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN creator_fee_mint TEXT;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN creator_fee;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN input_reserve;
ALTER TABLE kb_sol_mat_trade_events ADD COLUMN output_reserve;
CREATE INDEX ix_kb_sol_mat_trade_events_inferred ON kb_sol_mat_trade_events (surface, id) WHERE surface = 'inferred';
