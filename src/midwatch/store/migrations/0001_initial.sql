-- The columns mirror the records in core/records.py. Nested records and lists are JSON text.

CREATE TABLE goals (
    id TEXT PRIMARY KEY,
    git_dir TEXT NOT NULL,
    checkout TEXT NOT NULL,
    source TEXT NOT NULL,
    objective TEXT NOT NULL,
    origin TEXT NOT NULL,
    start TEXT NOT NULL,
    head TEXT NOT NULL,
    flags TEXT NOT NULL,
    settings TEXT NOT NULL,
    created_at REAL NOT NULL,
    state TEXT NOT NULL,
    paused INTEGER NOT NULL,
    closed_at REAL,
    given_tasks INTEGER NOT NULL,
    unapproved INTEGER NOT NULL,
    check_input TEXT NOT NULL,
    finishing INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    rehearsed TEXT NOT NULL,
    turns INTEGER NOT NULL,
    usage TEXT NOT NULL,
    unmeasured INTEGER NOT NULL
);
CREATE INDEX goals_by_repository ON goals (git_dir, source);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    number INTEGER NOT NULL,
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    role TEXT NOT NULL,
    details TEXT NOT NULL,
    source TEXT,
    checks TEXT NOT NULL,
    scope TEXT NOT NULL,
    paused INTEGER NOT NULL,
    lanes INTEGER,
    "merge" TEXT,
    wake_at REAL,
    reserved_until REAL NOT NULL,
    work TEXT,
    session TEXT,
    turns INTEGER NOT NULL,
    landings INTEGER NOT NULL,
    counts TEXT NOT NULL,
    summary TEXT NOT NULL,
    note TEXT NOT NULL,
    feedback TEXT NOT NULL,
    UNIQUE (goal, number),
    UNIQUE (goal, source)
);
-- In the order of dispatch: a task that has begun goes before one that has not.
CREATE INDEX tasks_by_state ON tasks (goal, state, turns = 0, number);

CREATE TABLE dependencies (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED,
    "after" TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX dependencies_by_goal ON dependencies (goal);
CREATE INDEX dependencies_by_task ON dependencies (task);
CREATE INDEX dependencies_by_after ON dependencies ("after");

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    task TEXT NOT NULL REFERENCES tasks,
    agent TEXT NOT NULL,
    kind TEXT NOT NULL,
    worktree TEXT NOT NULL,
    handle TEXT,
    cost REAL NOT NULL,
    epoch INTEGER NOT NULL,
    attached INTEGER NOT NULL
);

CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT NOT NULL REFERENCES tasks,
    number INTEGER NOT NULL,
    role TEXT NOT NULL,
    job TEXT NOT NULL UNIQUE,
    fence TEXT NOT NULL,
    launch TEXT NOT NULL,
    brief TEXT NOT NULL,
    created_at REAL NOT NULL,
    lane INTEGER NOT NULL,
    reviews TEXT NOT NULL,
    phase TEXT NOT NULL,
    "offset" INTEGER NOT NULL,
    worktree TEXT,
    activity TEXT NOT NULL,
    active_at REAL,
    stalled INTEGER NOT NULL,
    children TEXT NOT NULL,
    tool_calls INTEGER NOT NULL,
    usage TEXT NOT NULL,
    result TEXT,
    fault TEXT NOT NULL,
    failure TEXT,
    exit TEXT,
    capture TEXT,
    note TEXT NOT NULL,
    settled_at REAL,
    UNIQUE (task, number)
);
CREATE INDEX turns_by_goal ON turns (goal, phase);
CREATE UNIQUE INDEX one_unsettled_turn ON turns (goal, task, lane) WHERE phase != 'settled';

CREATE TRIGGER settled_turns_never_change BEFORE UPDATE ON turns WHEN OLD.phase = 'settled'
BEGIN SELECT RAISE(ABORT, 'a settled turn never changes'); END;

CREATE TRIGGER launches_are_frozen BEFORE UPDATE OF job, fence, launch, brief ON turns
BEGIN SELECT RAISE(ABORT, 'a launch is frozen'); END;

CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    turn TEXT NOT NULL REFERENCES turns,
    session TEXT NOT NULL REFERENCES sessions,
    prompt INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX deliveries_by_turn ON deliveries (turn);
CREATE UNIQUE INDEX one_prompt_at_a_time ON deliveries (session)
    WHERE prompt AND state = 'submitting';

CREATE INDEX open_deliveries ON deliveries (prompt) WHERE state = 'submitting';

CREATE TABLE charges (
    id TEXT PRIMARY KEY REFERENCES turns,
    goal TEXT NOT NULL REFERENCES goals,
    agent TEXT NOT NULL,
    at REAL NOT NULL,
    turns INTEGER NOT NULL,
    usage TEXT NOT NULL
);
CREATE INDEX charges_by_goal ON charges (goal);
CREATE INDEX charges_by_agent ON charges (agent, at);

CREATE TABLE candidates (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT NOT NULL REFERENCES tasks,
    turn TEXT REFERENCES turns,
    work TEXT,
    message TEXT NOT NULL,
    closes INTEGER NOT NULL,
    approved TEXT NOT NULL,
    vetted INTEGER NOT NULL,
    remarks TEXT NOT NULL,
    size INTEGER NOT NULL,
    company INTEGER NOT NULL,
    created_at REAL NOT NULL,
    state TEXT NOT NULL,
    onto TEXT,
    "commit" TEXT,
    tree TEXT,
    verdict TEXT,
    closed_at REAL
);
CREATE INDEX candidates_by_state ON candidates (goal, state, closed_at);
CREATE INDEX candidates_by_task ON candidates (task);
CREATE UNIQUE INDEX one_open_candidate ON candidates (goal, task, coalesce(turn, ''))
    WHERE closed_at IS NULL;
CREATE UNIQUE INDEX one_landing_a_turn ON candidates (turn) WHERE state = 'landed';

CREATE TABLE checks (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    fingerprint TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    tree TEXT NOT NULL,
    run TEXT,
    UNIQUE (goal, fingerprint)
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT REFERENCES tasks,
    worktree TEXT NOT NULL,
    port INTEGER NOT NULL UNIQUE,
    job TEXT NOT NULL,
    created_at REAL NOT NULL,
    "offset" INTEGER NOT NULL,
    stop TEXT,
    UNIQUE (goal, worktree)
);

CREATE TABLE questions (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT REFERENCES tasks,
    topic TEXT NOT NULL,
    "key" TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at REAL NOT NULL,
    choices TEXT NOT NULL,
    recommend TEXT NOT NULL,
    deadline REAL,
    state TEXT NOT NULL,
    answer TEXT,
    timed_out INTEGER NOT NULL,
    closed_at REAL
);
CREATE INDEX questions_by_state ON questions (goal, state);
CREATE UNIQUE INDEX one_open_question ON questions (goal, "key") WHERE state = 'open';

CREATE TABLE messages (
    id TEXT PRIMARY KEY,
    inbox TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at REAL NOT NULL,
    turn TEXT REFERENCES turns,
    delivery TEXT REFERENCES deliveries,
    consumed INTEGER NOT NULL,
    doubt INTEGER NOT NULL
);
CREATE INDEX messages_by_inbox ON messages (inbox);

CREATE TABLE revisions (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    at REAL NOT NULL,
    replan TEXT NOT NULL
);
CREATE INDEX revisions_by_goal ON revisions (goal);

CREATE TABLE gauges (
    id TEXT PRIMARY KEY,
    used_percent REAL NOT NULL,
    resets_at REAL NOT NULL
);

CREATE TABLE rests (
    id TEXT PRIMARY KEY,
    until REAL NOT NULL,
    reason TEXT NOT NULL
);

-- For people and audits. No decision reads it.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    goal TEXT NOT NULL,
    subject TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX events_by_goal ON events (goal, id);
