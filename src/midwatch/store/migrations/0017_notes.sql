-- What a goal's agents have learned about the repository.
CREATE TABLE notes (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    turn TEXT NOT NULL REFERENCES turns,
    agent TEXT NOT NULL,
    text TEXT NOT NULL,
    words TEXT NOT NULL,
    dropped INTEGER NOT NULL,
    kept_by TEXT REFERENCES tasks,
    UNIQUE (goal, words)
);
