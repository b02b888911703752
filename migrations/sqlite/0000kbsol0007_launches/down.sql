DELETE FROM kb_sol_catalog_tokens
WHERE mint NOT IN (SELECT base_mint FROM kb_sol_catalog_pairs UNION SELECT quote_mint FROM kb_sol_catalog_pairs);
DROP INDEX ix_kb_sol_catalog_tokens_metadata_account;
ALTER TABLE kb_sol_catalog_tokens DROP COLUMN metadata_account;
ALTER TABLE kb_sol_catalog_tokens DROP COLUMN symbol;
ALTER TABLE kb_sol_catalog_tokens DROP COLUMN name;

DELETE FROM kb_sol_ops_processors WHERE name IN (
    'kb_sol_mat_launch_events', 'kb_sol_mat_graduation_events', 'kb_sol_mat_liquidity_events', 'kb_sol_mat_metadata_events'
);
DELETE FROM kb_sol_ops_processing_ledger WHERE processor_name IN (
    'kb_sol_mat_launch_events', 'kb_sol_mat_graduation_events', 'kb_sol_mat_liquidity_events', 'kb_sol_mat_metadata_events'
);
DELETE FROM kb_sol_ops_work_queue WHERE processor_name IN (
    'kb_sol_mat_launch_events', 'kb_sol_mat_graduation_events', 'kb_sol_mat_liquidity_events', 'kb_sol_mat_metadata_events'
);

DROP TABLE kb_sol_ops_stale_names;
DROP TABLE kb_sol_obs_multipliers;
DROP TABLE kb_sol_agg_pruned_metadata;
DROP TABLE kb_sol_mat_metadata_events;
DROP TABLE kb_sol_mat_liquidity_events;
DROP TABLE kb_sol_mat_graduation_events;
DROP TABLE kb_sol_mat_launch_events;
