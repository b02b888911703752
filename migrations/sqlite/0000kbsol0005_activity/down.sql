DELETE FROM kb_sol_ops_settings WHERE name = 'pruned_through';
ALTER TABLE kb_sol_mat_trade_events DROP COLUMN swap_index;
DROP TABLE kb_sol_mat_failed_swap_events;
DROP TABLE kb_sol_mat_swap_events;
DROP TABLE kb_sol_mat_transfer_events;
