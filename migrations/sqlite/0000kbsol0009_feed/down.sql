DROP TABLE kb_sol_ops_former_rows;
DROP TABLE kb_sol_ops_change_log;
DROP TABLE kb_sol_ops_change_log_head;
