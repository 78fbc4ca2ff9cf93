CREATE TABLE mode_models (
    session TEXT PRIMARY KEY,
    mode TEXT NOT NULL,
    own TEXT NOT NULL,
    noticed TEXT NOT NULL
) WITHOUT ROWID
