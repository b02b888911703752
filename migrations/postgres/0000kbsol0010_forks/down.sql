DROP INDEX ix_kb_sol_agg_pruned_trades_slot;
DROP TABLE kb_sol_ops_skipped_slots;
DROP TABLE kb_sol_ops_fork_landings;
DROP VIEW kb_sol_core_provisional;
DROP INDEX ix_kb_sol_raw_transactions_provisional;

UPDATE kb_sol_obs_transaction_observations SET status = 'conflict' WHERE status = 'forked';
ALTER TABLE kb_sol_obs_transaction_observations
    DROP CONSTRAINT ck_kb_sol_obs_transaction_observations_status,
    ADD CONSTRAINT ck_kb_sol_obs_transaction_observations_status
        CHECK (status IN ('new', 'duplicate', 'enriched', 'replaced', 'conflict', 'rejected', 'failed'));
