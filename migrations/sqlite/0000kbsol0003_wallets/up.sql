CREATE TABLE kb_sol_wallet_accounts (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_wallet_accounts PRIMARY KEY,
    address TEXT NOT NULL,
    label TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    CONSTRAINT ck_kb_sol_wallet_accounts_address CHECK (length(address) BETWEEN 32 AND 44)
);
CREATE UNIQUE INDEX ux_kb_sol_wallet_accounts_address ON kb_sol_wallet_accounts (address);
CREATE UNIQUE INDEX ux_kb_sol_wallet_accounts_label ON kb_sol_wallet_accounts (label);
