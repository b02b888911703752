DROP TABLE kb_sol_wallet_accounts;
