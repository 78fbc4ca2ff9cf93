CREATE VIRTUAL TABLE words USING fts5 (text, ruling, session, content = '', columnsize = 0, prefix = '1 2 3 4 5');
-- The decisions that `words` covers, and the time of the last, by which a replaced log is recognised.
CREATE TABLE covered (first INTEGER NOT NULL, last INTEGER NOT NULL, at REAL NOT NULL)
