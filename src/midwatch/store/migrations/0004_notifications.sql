-- No URL and no text is stored: a message is worded from its cause when it is sent.
CREATE TABLE notifications (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    news TEXT NOT NULL,
    subject TEXT NOT NULL,
    until REAL,
    pending INTEGER NOT NULL,
    sendings TEXT NOT NULL
);
CREATE INDEX notifications_by_goal ON notifications (goal, pending);
CREATE INDEX notifications_by_subject ON notifications (goal, subject);
