DROP INDEX ix_kb_sol_mat_trade_events_inferred;
DELETE FROM kb_sol_mat_trade_events WHERE evidence = 'inferred';
DELETE FROM kb_sol_ops_work_queue WHERE processor_name = 'kb_sol_inference';
DELETE FROM kb_sol_ops_processing_ledger WHERE processor_name = 'kb_sol_inference';
DELETE FROM kb_sol_ops_processors WHERE name = 'kb_sol_inference';

PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = replace(sql,
    'evidence IN (''event'', ''transfers'', ''both'', ''inferred'')',
    'evidence IN (''event'', ''transfers'', ''both'')')
WHERE type = 'table' AND name = 'kb_sol_mat_trade_events';
PRAGMA writable_schema = RESET;

ALTER TABLE kb_sol_mat_trade_events DROP COLUMN priced_input_amount;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN priced_output_amount;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN fee_mint;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN lp_fee;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN protocol_fee;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN creator_fee_mint;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN creator_fee;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN input_reserve;
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN output_reserve;
