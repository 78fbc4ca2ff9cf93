CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    checkout BLOB NOT NULL,
    at REAL NOT NULL,
    session TEXT NOT NULL,
    work TEXT NOT NULL,
    call TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    moved_head INTEGER NOT NULL,
    undoes TEXT NOT NULL
);
CREATE INDEX checkpoints_by_checkout ON checkpoints (checkout, id);
CREATE TABLE expiries (at REAL NOT NULL);
