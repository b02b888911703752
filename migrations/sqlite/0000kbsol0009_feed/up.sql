-- No table here has a foreign key, because a retraction outlives its transaction.

CREATE TABLE kb_sol_ops_change_log_head (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_change_log_head PRIMARY KEY,
    last_position INTEGER NOT NULL,
    last_removal INTEGER NOT NULL,
    expired_through INTEGER NOT NULL,
    store_key TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);

CREATE TABLE kb_sol_ops_change_log (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_change_log PRIMARY KEY,
    signature TEXT NOT NULL,
    dataset TEXT NOT NULL,
    position INTEGER NOT NULL,
    has_rows INTEGER NOT NULL,
    is_in_place INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE UNIQUE INDEX ux_kb_sol_ops_change_log_signature ON kb_sol_ops_change_log (signature, dataset);
CREATE UNIQUE INDEX ux_kb_sol_ops_change_log_position ON kb_sol_ops_change_log (dataset, position);

CREATE TABLE kb_sol_ops_former_rows (
    id INTEGER NOT NULL CONSTRAINT pk_kb_sol_ops_former_rows PRIMARY KEY,
    signature TEXT NOT NULL,
    dataset TEXT NOT NULL,
    position INTEGER NOT NULL,
    row_json TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
CREATE INDEX ix_kb_sol_ops_former_rows_signature ON kb_sol_ops_former_rows (signature, dataset);
CREATE INDEX ix_kb_sol_ops_former_rows_position ON kb_sol_ops_former_rows (position);
