-- Why an agent waits, and after how many such failures in a row. So far it was always a limit.
ALTER TABLE rests ADD COLUMN cause TEXT NOT NULL DEFAULT 'usage_limit';
ALTER TABLE rests ADD COLUMN streak INTEGER NOT NULL DEFAULT 1;

CREATE INDEX checks_by_tree ON checks (goal, tree);
