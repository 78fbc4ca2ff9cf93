CREATE TABLE nodes (
    name TEXT PRIMARY KEY,
    capacity INTEGER NOT NULL,
    roles TEXT NOT NULL,
    running INTEGER NOT NULL,
    draining BOOLEAN NOT NULL,
    expires TIMESTAMPTZ NOT NULL
);

-- The target's lease, and each check or review that its owner has sent out. `token` rises with every new holder.
CREATE TABLE claims (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL DEFAULT '',
    token BIGINT NOT NULL DEFAULT 0,
    expires TIMESTAMPTZ NOT NULL DEFAULT '-infinity',
    goal INTEGER,
    job BIGINT,
    result TEXT
);
CREATE INDEX claims_by_goal ON claims (goal);
CREATE SEQUENCE tokens;

-- The job for a goal's present occurrence. It has none while the goal waits for others to land.
CREATE TABLE steps (goal INTEGER PRIMARY KEY, job BIGINT);
CREATE INDEX steps_blocked ON steps (goal) WHERE job IS NULL;

CREATE TABLE shared (goal INTEGER NOT NULL, sha TEXT NOT NULL, PRIMARY KEY (goal, sha));
