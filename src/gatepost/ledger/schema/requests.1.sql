CREATE TABLE requests (key TEXT PRIMARY KEY, request TEXT NOT NULL, at REAL NOT NULL, reply BLOB);
CREATE INDEX requests_by_age ON requests (at)
