-- docs/schema.md describes these tables.

ALTER TABLE kb_sol_mat_trade_events
    ADD COLUMN priced_input_amount NUMERIC(20, 0),
    ADD COLUMN priced_output_amount NUMERIC(20, 0),
    ADD COLUMN fee_mint TEXT COLLATE "C",
    ADD COLUMN lp_fee NUMERIC(20, 0),
    ADD COLUMN protocol_fee NUMERIC(20, 0),
    ADD COLUMN creator_fee_mint TEXT COLLATE "C",
    ADD COLUMN creator_fee NUMERIC(20, 0),
    ADD COLUMN input_reserve NUMERIC(20, 0),
    ADD COLUMN output_reserve NUMERIC(20, 0),
    DROP CONSTRAINT ck_kb_sol_mat_trade_events_evidence,
    ADD CONSTRAINT ck_kb_sol_mat_trade_events_evidence CHECK (evidence IN ('event', 'transfers', 'both', 'inferred'));
CREATE INDEX ix_kb_sol_mat_trade_events_inferred ON kb_sol_mat_trade_events (surface, id) WHERE surface = 'inferred';
