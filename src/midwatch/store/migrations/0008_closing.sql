-- Whether a goal is done, or was when it was archived.
ALTER TABLE goals ADD COLUMN met INTEGER NOT NULL DEFAULT 0;

UPDATE goals SET met = 1 WHERE state = 'done' OR state = 'archived' AND 'done' = (
    SELECT kind FROM events
    WHERE goal = goals.id AND subject = goals.id AND kind IN ('done', 'cancelled', 'reopened')
    ORDER BY id DESC LIMIT 1
);

ALTER TABLE tasks ADD COLUMN cancelled_with_goal INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET cancelled_with_goal = 1
WHERE state = 'cancelled' AND note = 'cancelled with the goal';
