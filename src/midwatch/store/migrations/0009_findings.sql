-- Findings become records. The functions that are not SQLite's are in store/sentences.py.

ALTER TABLE candidates ADD COLUMN flagged INTEGER NOT NULL DEFAULT 0;
UPDATE candidates SET
    flagged = coalesce(json_array_length(verdict, '$.flags'), 0) > 0,
    verdict = typed_verdict(verdict, remarks),
    approved = typed_holds(approved),
    remarks = typed_remarks(remarks);

ALTER TABLE questions ADD COLUMN hold TEXT;
UPDATE questions SET hold = (
    SELECT typed_hold(c.verdict, json_extract(t.result, '$.summary'))
    FROM candidates c LEFT JOIN turns t ON t.id = c.turn
    WHERE c.task = questions.task AND json_extract(c.verdict, '$.ruling') = 'held'
        AND c.created_at <= questions.created_at
    ORDER BY c.rowid DESC LIMIT 1
) WHERE topic = 'approval';

ALTER TABLE questions ADD COLUMN subject TEXT NOT NULL DEFAULT '';
UPDATE questions SET subject = moved_branch(text) WHERE topic = 'obstacle';

ALTER TABLE events ADD COLUMN warning INTEGER NOT NULL DEFAULT 0;
UPDATE events SET warning = 1 WHERE text GLOB 'held: *' OR text GLOB 'landed * (flagged: *';
