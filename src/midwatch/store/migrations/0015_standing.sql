-- The rounds of standing goals, and indexes that keep their past out of what is read often.
ALTER TABLE goals ADD COLUMN round_at REAL;
ALTER TABLE goals ADD COLUMN round_output TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN round_fault TEXT NOT NULL DEFAULT '';
CREATE INDEX unarchived_goals ON goals (git_dir) WHERE state != 'archived';

ALTER TABLE tasks ADD COLUMN listed INTEGER;

CREATE INDEX questions_by_goal ON questions (goal);
CREATE INDEX notifications_in_order ON notifications (goal);
CREATE INDEX unapproved_flags ON candidates (goal, state)
    WHERE state = 'landed' AND flagged AND NOT flags_approved;
CREATE INDEX checks_with_test_results ON checks (goal) WHERE instr(run, '"tests":{');
