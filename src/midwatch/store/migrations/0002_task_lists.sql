ALTER TABLE tasks ADD COLUMN agent TEXT;
ALTER TABLE tasks ADD COLUMN steps TEXT NOT NULL DEFAULT '[]';
-- Each agent has its own next task, so that one that rests holds up no other.
CREATE INDEX tasks_by_agent ON tasks (goal, agent, state, turns = 0, number);
