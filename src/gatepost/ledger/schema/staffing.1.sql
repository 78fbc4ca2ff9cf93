CREATE TABLE helpers (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    checkout TEXT NOT NULL,
    lease TEXT NOT NULL,
    seen REAL NOT NULL,
    ended INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX helpers_by_session ON helpers (session, ended);
CREATE INDEX helpers_by_lease ON helpers (lease);
CREATE TABLE letters (session TEXT NOT NULL, helper TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX letters_by_reader ON letters (session, helper);
CREATE TABLE peer_links (sender TEXT NOT NULL, target TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (sender, target))
