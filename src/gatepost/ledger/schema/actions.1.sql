CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    seen REAL NOT NULL,
    state BLOB NOT NULL
) WITHOUT ROWID;
CREATE TABLE hosts (process TEXT PRIMARY KEY, session TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE starting_modes (directory TEXT PRIMARY KEY, mode TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE charters (
    token TEXT PRIMARY KEY,
    charter BLOB NOT NULL,
    issued REAL NOT NULL,
    presented INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE trails (
    session TEXT NOT NULL,
    mark TEXT NOT NULL,
    path BLOB NOT NULL,
    call TEXT NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (session, mark, path)
) WITHOUT ROWID;
CREATE INDEX trails_by_call ON trails (session, call);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    session TEXT NOT NULL,
    ruling TEXT NOT NULL,
    entry BLOB NOT NULL
);
CREATE TABLE days (
    day TEXT PRIMARY KEY,
    allowed INTEGER NOT NULL,
    asked INTEGER NOT NULL,
    denied INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE asks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    session TEXT NOT NULL,
    state TEXT NOT NULL,
    expires REAL NOT NULL,
    ask BLOB NOT NULL
);
CREATE INDEX asks_by_key ON asks (key);
CREATE INDEX asks_by_state ON asks (state, session);
CREATE TABLE dialogs (
    session TEXT NOT NULL,
    key TEXT NOT NULL,
    lesson BLOB NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session, key)
) WITHOUT ROWID;
CREATE TABLE tickets (
    token TEXT PRIMARY KEY,
    call TEXT NOT NULL,
    binding TEXT NOT NULL,
    issued REAL NOT NULL,
    bearer BLOB NOT NULL
) WITHOUT ROWID
