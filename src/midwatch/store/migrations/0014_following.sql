-- Goals that stay open with a pull request, and what the forge has asked of them.
ALTER TABLE goals ADD COLUMN idle_at TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN pull INTEGER;
ALTER TABLE goals ADD COLUMN pushed_head TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN parent TEXT REFERENCES goals;
ALTER TABLE goals ADD COLUMN parent_task TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN placing INTEGER NOT NULL DEFAULT 0;
CREATE INDEX goals_by_parent ON goals (parent, closed_at);
CREATE INDEX goals_by_parent_task ON goals (parent_task);

ALTER TABLE tasks ADD COLUMN carried INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_to_carry ON tasks (goal, number) WHERE state = 'done' AND landings > carried;

CREATE TABLE feedback (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    task TEXT REFERENCES tasks,
    url TEXT NOT NULL,
    open INTEGER NOT NULL
);
CREATE INDEX open_feedback ON feedback (goal, kind) WHERE open;
