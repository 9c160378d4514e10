-- What a task list says around its items, once for all the tasks that share it.
CREATE TABLE passages (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_goal ON passages (goal);
ALTER TABLE tasks ADD COLUMN context TEXT NOT NULL DEFAULT '[]';
