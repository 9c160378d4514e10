-- Goals that move a number, and what each of their experiments came to.
ALTER TABLE goals ADD COLUMN baselines TEXT NOT NULL DEFAULT '[]';
ALTER TABLE goals ADD COLUMN best TEXT;
ALTER TABLE goals ADD COLUMN misses INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN is_experiment INTEGER NOT NULL DEFAULT 0;

CREATE TABLE experiments (
    id TEXT PRIMARY KEY REFERENCES tasks,
    goal TEXT NOT NULL REFERENCES goals,
    at REAL NOT NULL,
    idea TEXT NOT NULL,
    kept INTEGER NOT NULL,
    reason TEXT NOT NULL,
    comparison TEXT,
    ref TEXT NOT NULL
);
CREATE INDEX experiments_by_goal ON experiments (goal);
