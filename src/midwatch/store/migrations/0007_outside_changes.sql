-- The steps of each branch that no worker made: merges by `sync`, and the gaps between landings.
ALTER TABLE goals ADD COLUMN outside TEXT NOT NULL DEFAULT '[]';

CREATE TEMP TABLE landings AS
SELECT c.goal, c.onto, c."commit",
    c.turn IS NULL OR t.title GLOB 'Merge * into midwatch/' || c.goal AS is_sync,
    row_number() OVER (PARTITION BY c.goal ORDER BY c.closed_at, c.rowid) AS position
FROM candidates c JOIN tasks t ON t.id = c.task WHERE c.state = 'landed';
INSERT INTO landings SELECT id, head, head, 0, 1e15 FROM goals;

WITH steps AS (
    SELECT l.*, lag(l."commit", 1, g.start) OVER (PARTITION BY goal ORDER BY position) AS previous
    FROM landings l JOIN goals g ON g.id = l.goal
), outside AS (
    SELECT goal, position, 0 AS part, previous AS "before", onto AS "after"
    FROM steps WHERE previous != onto
    UNION ALL
    SELECT goal, position, 1, onto, "commit" FROM steps WHERE is_sync
)
UPDATE goals SET outside = (
    SELECT json_group_array(json_object('before', "before", 'after', "after"))
    FROM (SELECT * FROM outside WHERE goal = goals.id ORDER BY position, part)
);
DROP TABLE landings;
