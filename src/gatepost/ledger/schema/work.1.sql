CREATE TABLE works (id TEXT PRIMARY KEY, checkout TEXT NOT NULL, finished INTEGER NOT NULL, record TEXT NOT NULL);
CREATE INDEX works_unfinished ON works (finished, checkout);
CREATE TABLE work_history (work TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX work_history_by_work ON work_history (work);
CREATE TABLE work_seats (session TEXT PRIMARY KEY, writes TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX work_seats_by_checkout ON work_seats (writes);
CREATE TABLE work_calls (
    session TEXT NOT NULL,
    id TEXT NOT NULL,
    checkout TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session, id, checkout)
);
CREATE TABLE work_verifications (work TEXT NOT NULL, tree TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX work_verifications_by_tree ON work_verifications (work, tree);
CREATE TABLE work_runs (
    tree TEXT NOT NULL,
    definition TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (tree, definition)
);
CREATE TABLE work_commits (id TEXT PRIMARY KEY, work TEXT NOT NULL, stamp TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX work_commits_by_work ON work_commits (work);
CREATE INDEX work_commits_by_stamp ON work_commits (stamp)
