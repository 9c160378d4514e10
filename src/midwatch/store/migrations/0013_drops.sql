-- Taking landed work off a goal's branch, and what the operator has reviewed.
CREATE TABLE drops (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    tasks TEXT NOT NULL,
    state TEXT NOT NULL,
    rewrite TEXT,
    verdict TEXT,
    needed_by TEXT NOT NULL,
    fault TEXT NOT NULL
);
CREATE INDEX drops_by_goal ON drops (goal, state);
CREATE UNIQUE INDEX one_open_drop ON drops (goal) WHERE state IN ('checking', 'moving');

ALTER TABLE candidates ADD COLUMN original TEXT;
ALTER TABLE goals ADD COLUMN pushed INTEGER NOT NULL DEFAULT 0;
UPDATE goals SET pushed = 1 WHERE pull_request != '';
ALTER TABLE tasks ADD COLUMN seen INTEGER;
ALTER TABLE tasks ADD COLUMN dropped INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET dropped = 1 WHERE state = 'cancelled' AND note GLOB 'dropped by the leader*';
