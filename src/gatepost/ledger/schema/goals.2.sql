-- Each row is the outcome of every test of one run. With a `parent`, `lines` is the difference from it.
CREATE TABLE test_lists (
    digest TEXT PRIMARY KEY,
    check_name TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    parent TEXT NOT NULL,
    lines TEXT NOT NULL
);
CREATE INDEX test_lists_whole ON test_lists (check_name, at) WHERE parent = '';
