DROP INDEX ix_kb_sol_mat_trade_events_inferred;
DELETE FROM kb_sol_mat_trade_events WHERE evidence = 'inferred';
DELETE FROM kb_sol_ops_work_queue WHERE processor_name = 'kb_sol_inference';
DELETE FROM kb_sol_ops_processing_ledger WHERE processor_name = 'kb_sol_inference';
DELETE FROM kb_sol_ops_processors WHERE name = 'kb_sol_inference';

ALTER TABLE kb_sol_mat_trade_events
    DROP COLUMN priced_input_amount,
    DROP COLUMN priced_output_amount,
    DROP COLUMN fee_mint,
    DROP COLUMN lp_fee,
    DROP COLUMN protocol_fee,
    DROP COLUMN creator_fee_mint,
    DROP COLUMN creator_fee,
    DROP COLUMN input_reserve,
    DROP COLUMN output_reserve,
    DROP CONSTRAINT ck_kb_sol_mat_trade_events_evidence,
    ADD CONSTRAINT ck_kb_sol_mat_trade_events_evidence CHECK (evidence IN ('event', 'transfers', 'both'));
