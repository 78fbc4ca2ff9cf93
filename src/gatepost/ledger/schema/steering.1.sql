CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    pending INTEGER NOT NULL
);
CREATE INDEX notes_by_session ON notes (session);
CREATE INDEX notes_pending ON notes (session) WHERE pending
