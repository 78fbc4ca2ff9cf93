CREATE TABLE staged_facts (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    provenance TEXT NOT NULL,
    archived INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (owner, id)
)
