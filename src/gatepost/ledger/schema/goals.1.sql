-- `body` is the goal. The columns before it repeat what lists and the scheduler select by.
CREATE TABLE goals (
    number INTEGER PRIMARY KEY,
    step TEXT NOT NULL,
    occurrence INTEGER NOT NULL,
    priority BIGINT NOT NULL,
    waiting INTEGER NOT NULL,
    failing INTEGER NOT NULL,
    deciding INTEGER NOT NULL,
    branch TEXT NOT NULL,
    submitted TEXT NOT NULL,
    fate TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX goals_by_step ON goals (step, priority DESC, number);
CREATE INDEX goals_by_branch ON goals (branch);
CREATE INDEX goals_by_commit ON goals (submitted);
CREATE INDEX goals_deciding ON goals (number) WHERE deciding = 1;
CREATE INDEX goals_open ON goals (number) WHERE fate = 'open';

-- `subject` is a digest of the inputs that a reusable fact is bound to.
CREATE TABLE history (
    sequence INTEGER PRIMARY KEY,
    goal INTEGER NOT NULL REFERENCES goals,
    occurrence INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    subject TEXT,
    seconds DOUBLE PRECISION NOT NULL,
    tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    landed INTEGER NOT NULL,
    fact TEXT NOT NULL
);
CREATE INDEX history_landed ON history (at, goal) WHERE landed = 1;
CREATE INDEX history_spent ON history (at, tokens, cost) WHERE tokens > 0 OR cost > 0;
CREATE INDEX history_by_goal ON history (goal, sequence);
CREATE INDEX history_by_subject ON history (subject, sequence) WHERE subject IS NOT NULL;
