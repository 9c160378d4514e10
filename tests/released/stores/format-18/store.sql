PRAGMA journal_mode = wal;
PRAGMA application_id = 1296647255;
PRAGMA user_version = 18;
BEGIN TRANSACTION;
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
, flags_approved INTEGER NOT NULL DEFAULT 0, flagged INTEGER NOT NULL DEFAULT 0, original TEXT);
INSERT INTO "candidates" VALUES('g/t1/c1','g','g/t1','g/t1/1','{"commit":"228f372962e67ba740176428fa114290c55b8931","tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","base":"6db1d26ddad4b40d0ab0a495881b3ea89116936e"}','Task 1

Wrote it

Midwatch-Task: g/t1
Midwatch-Turn: g/t1/1
',1,'[]',1,'[{"kind":"review_approved","effect":"note","quote":{"agent":"scripted","turn":"g/t1/review/1","text":"Fine"},"gate":"review"}]',1,1000,1.79854377376109075543e+09,'landed','6db1d26ddad4b40d0ab0a495881b3ea89116936e','2bfa49565563e10d1d728c5a908a23494f41728d','9cc43474933dfb24c0faea3e4e0f351e1d1248ae','{"ruling":"passed","findings":[{"kind":"no_test_results","effect":"note","tests":{"first":[],"total":0},"files":{"first":[],"total":0},"gate":"guard"},{"kind":"review_approved","effect":"note","quote":{"agent":"scripted","turn":"g/t1/review/1","text":"Fine"},"gate":"review"}],"checks":["g/check-0d3cba889d"],"checked":"2bfa49565563e10d1d728c5a908a23494f41728d","proof":{"commands":["! grep -s broken t?.txt"],"passed":null,"fixed":0,"new":0,"fixed_names":[]}}',1.79854377410254025462e+09,0,0,NULL);
INSERT INTO "candidates" VALUES('g/t3/c1','g','g/t3','g/t3/1','{"commit":"cd9063d3d076f104af8adff5ef36f36b8e32a726","tree":"7689f574c32bfec687b498f1bb52ac9642235d24","base":"2bfa49565563e10d1d728c5a908a23494f41728d"}','Task 3

Midwatch-Task: g/t3
Midwatch-Turn: g/t3/1
',1,'[]',0,'[]',0,1000,1.79854377459708738326e+09,'refused','2bfa49565563e10d1d728c5a908a23494f41728d','c7f8606846fb0f11b6af87a5a65805efe7eec975','7689f574c32bfec687b498f1bb52ac9642235d24','{"ruling":"failed","findings":[{"kind":"checks_failed","effect":"refuse","tests":{"first":[],"total":0},"files":{"first":[],"total":0},"commands":[{"command":"! grep -s broken t?.txt","detail":"exited 1"}],"evidence":[{"subject":"runs","text":"$ ! grep -s broken t?.txt\nt3.txt:broken by g/t3/1\n(exited 1)"}],"gate":"checks"}],"checks":["g/check-5f45d3aea4"],"checked":"c7f8606846fb0f11b6af87a5a65805efe7eec975","proof":null}',1.79854377477397751805e+09,0,0,NULL);
INSERT INTO "candidates" VALUES('g/t3/c2','g','g/t3','g/t3/2','{"commit":"e94aff36e06b1e226b340ccf8edf6e9ae68ef91c","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","base":"2bfa49565563e10d1d728c5a908a23494f41728d"}','Task 3

Midwatch-Task: g/t3
Midwatch-Turn: g/t3/2
',1,'[]',0,'[]',0,1000,1.79854377508017396931e+09,'refused','2bfa49565563e10d1d728c5a908a23494f41728d','8555217e290b3c8199ffc9b96db43e9bc12084c8','0bc4acdcecb48687180d20323e3f7ab9bc10c43b','{"ruling":"failed","findings":[{"kind":"checks_failed","effect":"refuse","tests":{"first":[],"total":0},"files":{"first":[],"total":0},"commands":[{"command":"! grep -s broken t?.txt","detail":"exited 1"}],"evidence":[{"subject":"runs","text":"$ ! grep -s broken t?.txt\nt3.txt:broken by g/t3/1\nt3.txt:broken by g/t3/2\n(exited 1)"}],"gate":"checks"}],"checks":["g/check-e60aa0f983"],"checked":"8555217e290b3c8199ffc9b96db43e9bc12084c8","proof":null}',1.79854377530112624172e+09,0,0,NULL);
CREATE TABLE charges (
    id TEXT PRIMARY KEY REFERENCES turns,
    goal TEXT NOT NULL REFERENCES goals,
    agent TEXT NOT NULL,
    at REAL NOT NULL,
    turns INTEGER NOT NULL,
    usage TEXT NOT NULL
);
INSERT INTO "charges" VALUES('g/t1/review/1','g','scripted',1.79854377406023764607e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t1/1','g','scripted',1.79854377374696063995e+09,1,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t2/1','g','scripted',1.79854377432799029347e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t3/1','g','scripted',1.79854377458933496476e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t3/2','g','scripted',1.79854377507743358605e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
CREATE TABLE checks (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    fingerprint TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    tree TEXT NOT NULL,
    run TEXT,
    UNIQUE (goal, fingerprint)
);
INSERT INTO "checks" VALUES('g/check-ab4395e614','g','53a0bebe52496874d32fbf3cf3a1102dbf053e17978f577fe055b0f9d58ff1d0','6db1d26ddad4b40d0ab0a495881b3ea89116936e','26c87fb8cc0b0f3c0576e920d72bae36b02323d3','{"commands":[{"command":"! grep -s broken t?.txt","status":"passed","detail":"exited 0","seconds":0.04103851899981237,"output":"","tests":null,"selectable":false,"problem":null,"forbidden":"","reading":null}],"stopped":false,"tree":"","message":"","node":null,"confinement":{"by":"bubblewrap","level":"repo"}}');
INSERT INTO "checks" VALUES('g/check-0d3cba889d','g','57d006589ccfb936ca14398c61a7844edb0a8fc7a1d4ce3e71740666783bb4d2','2bfa49565563e10d1d728c5a908a23494f41728d','9cc43474933dfb24c0faea3e4e0f351e1d1248ae','{"commands":[{"command":"! grep -s broken t?.txt","status":"passed","detail":"exited 0","seconds":0.03326189000017621,"output":"","tests":null,"selectable":false,"problem":null,"forbidden":"","reading":null}],"stopped":false,"tree":"","message":"","node":null,"confinement":{"by":"bubblewrap","level":"repo"}}');
INSERT INTO "checks" VALUES('g/check-5f45d3aea4','g','fa8c17ba394c34797ab6c914a6ad0ba1aa2fa951003129a7f052605d3d7afdc0','c7f8606846fb0f11b6af87a5a65805efe7eec975','7689f574c32bfec687b498f1bb52ac9642235d24','{"commands":[{"command":"! grep -s broken t?.txt","status":"failed","detail":"exited 1","seconds":0.029476062999947317,"output":"t3.txt:broken by g/t3/1\n","tests":null,"selectable":false,"problem":null,"forbidden":"","reading":null}],"stopped":false,"tree":"","message":"","node":null,"confinement":{"by":"bubblewrap","level":"repo"}}');
INSERT INTO "checks" VALUES('g/check-e60aa0f983','g','990b5ed9d8f4bc3ff25143a37a53fd86aff5bf3e6a73fee6d012ab7d9100813e','8555217e290b3c8199ffc9b96db43e9bc12084c8','0bc4acdcecb48687180d20323e3f7ab9bc10c43b','{"commands":[{"command":"! grep -s broken t?.txt","status":"failed","detail":"exited 1","seconds":0.04640347000031397,"output":"t3.txt:broken by g/t3/1\nt3.txt:broken by g/t3/2\n","tests":null,"selectable":false,"problem":null,"forbidden":"","reading":null}],"stopped":false,"tree":"","message":"","node":null,"confinement":{"by":"bubblewrap","level":"repo"}}');
CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    turn TEXT NOT NULL REFERENCES turns,
    session TEXT NOT NULL REFERENCES sessions,
    prompt INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('3befbee4-a645-400a-bda5-79e9e242622f','g/t1/1','6b8bacb2-0c46-486d-93df-33604827e263',1,'accepted','');
INSERT INTO "deliveries" VALUES('d480bad4-58ad-4dd8-84f3-b30bfa9e3092','g/t1/review/1','352d2abf-85e7-496c-a9e5-d8999aed4867',1,'accepted','');
INSERT INTO "deliveries" VALUES('8db8265c-4799-48da-a240-fdda5dd2d275','g/t2/1','ec17c37b-fd00-4930-889f-1348fa1c18d3',1,'accepted','');
INSERT INTO "deliveries" VALUES('0aacc21e-0cb4-4f79-9e2c-1344f62d6d16','g/t3/1','618222ea-2325-4b86-91c0-78296c734460',1,'accepted','');
INSERT INTO "deliveries" VALUES('050bfe6c-647f-42cc-a93c-d905bce61b01','g/t3/2','a95d20dd-35ad-4980-8c0f-a0595c1c75f4',1,'accepted','');
INSERT INTO "deliveries" VALUES('7fb62d27-9291-49df-9cf7-45dcd6aac5a9','g/t4/1','345721f8-0b23-4b6e-886e-b6bb2723f174',1,'submitting','');
CREATE TABLE dependencies (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED,
    "after" TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE drops (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    tasks TEXT NOT NULL,
    state TEXT NOT NULL,
    rewrite TEXT,
    verdict TEXT,
    needed_by TEXT NOT NULL,
    fault TEXT NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    goal TEXT NOT NULL,
    subject TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
, warning INTEGER NOT NULL DEFAULT 0);
INSERT INTO "events" VALUES(1,1.79854377274138689038e+09,'g','g','checking','rehearsing on 6db1d26d: ! grep -s broken t?.txt',0);
INSERT INTO "events" VALUES(2,1.7985437734510447979e+09,'g','g','notice','the checks pass on the base',0);
INSERT INTO "events" VALUES(3,1.79854377349926757814e+09,'g','g/t1/1','turn','scripted starts on: Task 1',0);
INSERT INTO "events" VALUES(4,1.79854377376120495792e+09,'g','g/t1/1','reported','scripted says done: Wrote it',0);
INSERT INTO "events" VALUES(5,1.79854377382050919535e+09,'g','g/t1','checking','checking 2bfa4956: ! grep -s broken t?.txt',0);
INSERT INTO "events" VALUES(6,1.7985437739665124416e+09,'g','g/t1/review/1','turn','scripted reviews: Task 1',0);
INSERT INTO "events" VALUES(7,1.79854377406922650338e+09,'g','g/t1/review/1','settled','approved: Fine',0);
INSERT INTO "events" VALUES(8,1.79854377410356855394e+09,'g','g/t1/1','landed','landed 2bfa4956 Task 1',0);
INSERT INTO "events" VALUES(9,1.79854377411819291113e+09,'g','g/t2/1','turn','scripted starts on: Task 2',0);
INSERT INTO "events" VALUES(10,1.79854377433374190329e+09,'g','g/t2/1','settled','has a question',0);
INSERT INTO "events" VALUES(11,1.79854377433421754842e+09,'g','g/q1','question','Which colour?',0);
INSERT INTO "events" VALUES(12,1.79854377435056614871e+09,'g','g/t3/1','turn','scripted starts on: Task 3',0);
INSERT INTO "events" VALUES(13,1.79854377459714651109e+09,'g','g/t3/1','reported','scripted says done',0);
INSERT INTO "events" VALUES(14,1.7985437746604480743e+09,'g','g/t3','checking','checking c7f86068: ! grep -s broken t?.txt',0);
INSERT INTO "events" VALUES(15,1.79854377477469849584e+09,'g','g/t3/1','refused','refused: `! grep -s broken t?.txt` exited 1',0);
INSERT INTO "events" VALUES(16,1.7985437747881376743e+09,'g','g/t3/2','turn','scripted goes on with: Task 3',0);
INSERT INTO "events" VALUES(17,1.79854377508027100558e+09,'g','g/t3/2','reported','scripted says done',0);
INSERT INTO "events" VALUES(18,1.79854377515247416496e+09,'g','g/t3','checking','checking 8555217e: ! grep -s broken t?.txt',0);
INSERT INTO "events" VALUES(19,1.79854377530186390881e+09,'g','g/t3/2','refused','refused: `! grep -s broken t?.txt` exited 1',0);
INSERT INTO "events" VALUES(20,1.79854377530230092998e+09,'g','g/q2','question','Parked: 2 turns in a row refused or failed. Last turn: refused: `! grep -s broken t?.txt` exited 1 Answer retry, cancel, or with advice.',0);
INSERT INTO "events" VALUES(21,1.79854377531873250006e+09,'g','g/t4/1','turn','scripted starts on: Task 4',0);
INSERT INTO "events" VALUES(22,1.79854377823493194587e+09,'g','g/t5','told','The operator says: Keep it short',0);
CREATE TABLE experiments (
    id TEXT PRIMARY KEY REFERENCES tasks,
    goal TEXT NOT NULL REFERENCES goals,
    at REAL NOT NULL,
    idea TEXT NOT NULL,
    kept INTEGER NOT NULL,
    reason TEXT NOT NULL,
    comparison TEXT,
    ref TEXT NOT NULL
);
CREATE TABLE feedback (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    task TEXT REFERENCES tasks,
    url TEXT NOT NULL,
    open INTEGER NOT NULL
);
CREATE TABLE gauges (
    id TEXT PRIMARY KEY,
    used_percent REAL NOT NULL,
    resets_at REAL NOT NULL
);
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
, merged_head TEXT NOT NULL DEFAULT '', merged_into TEXT NOT NULL DEFAULT '', merge_passed TEXT NOT NULL DEFAULT '', pull_request TEXT NOT NULL DEFAULT '', outside TEXT NOT NULL DEFAULT '[]', met INTEGER NOT NULL DEFAULT 0, pushed INTEGER NOT NULL DEFAULT 0, idle_at TEXT NOT NULL DEFAULT '', pull INTEGER, pushed_head TEXT NOT NULL DEFAULT '', parent TEXT REFERENCES goals, parent_task TEXT NOT NULL DEFAULT '', placing INTEGER NOT NULL DEFAULT 0, round_at REAL, round_output TEXT NOT NULL DEFAULT '', round_fault TEXT NOT NULL DEFAULT '', baselines TEXT NOT NULL DEFAULT '[]', best TEXT, misses INTEGER NOT NULL DEFAULT 0);
INSERT INTO "goals" VALUES('g','@REPO@/.git','@REPO@','file tasks.md','The tasks of tasks.md','refs/heads/trunk','6db1d26ddad4b40d0ab0a495881b3ea89116936e','2bfa49565563e10d1d728c5a908a23494f41728d','{"checks":["! grep -s broken t?.txt"],"review":true}','{"worker":[{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0,"price":null,"overage":false,"network":true}],"checks":["! grep -s broken t?.txt"],"preparation":{"setup":null,"include":[],"wrapper":[],"python_path":[],"sandbox":{"level":"repo","required":false,"write":[],"hide":[]},"siblings":[],"follows":{"start":"6db1d26ddad4b40d0ab0a495881b3ea89116936e","ecosystem":"","runner":"","check":""}},"limits":{"turn_time":3600,"check_time":1200,"grace":5,"stall":900,"startup":120,"silence":600,"attempts":2,"checks":2,"batch":16,"task_turns":20,"min_free_mb":500,"memory":null},"max_turns":null,"allow_failing":false,"junit":[],"protect":[],"guard":"auto","leader":[],"reviewer":[{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0,"price":null,"overage":false,"network":true}],"workers":1,"lanes":1,"max_tokens":null,"max_cost":null,"until":null,"notifies":false,"assigned":[],"fleet":null,"forge":{"kind":null,"url":"","poll":60.0,"bots":[]},"hooks":true,"public":[],"measures":[],"withheld":[]}',1.79854377230809712407e+09,'active',0,NULL,5,0,'',0,0,'ef0a1d60f4a4e17db828cc99a7d66a52f900a6268276e43c200f304da6ff5d0c',6,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}',4,'','','','','[]',0,0,'',NULL,'',NULL,'',0,NULL,'','','[]',NULL,0);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT REFERENCES tasks,
    worktree TEXT NOT NULL,
    port INTEGER NOT NULL UNIQUE,
    job TEXT NOT NULL,
    created_at REAL NOT NULL,
    "offset" INTEGER NOT NULL,
    stop TEXT, node TEXT NOT NULL DEFAULT '',
    UNIQUE (goal, worktree)
);
INSERT INTO "jobs" VALUES('g/t4-1-6576f5cf72','g','g/t4','work-1',21000,'{"kind":"turn","key":"g/t4-1-6576f5cf72","goal":"g","git_dir":"@REPO@/.git","checkout":"@REPO@","worktree":"work-1","port":21000,"preparation":{"setup":null,"include":[],"wrapper":[],"python_path":[],"sandbox":{"level":"repo","required":false,"write":[],"hide":[]},"siblings":[],"follows":{"start":"6db1d26ddad4b40d0ab0a495881b3ea89116936e","ecosystem":"","runner":"","check":""}},"setup_time":1200.0,"grace":5.0,"fleet":null,"public":[],"withheld":[],"memory":null,"fence":{"turn":"g/t4/1","session":"345721f8-0b23-4b6e-886e-b6bb2723f174","epoch":1,"delivery":"7fb62d27-9291-49df-9cf7-45dcd6aac5a9"},"role":"worker","task":"g/t4","title":"Task 4","launch":{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"2bfa49565563e10d1d728c5a908a23494f41728d","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":45,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""},"brief":"You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a\ntime: nobody is reading along, so do not wait for a reply. This brief is complete, and where it\ndiffers from what you remember, it is right.\n\n# The goal\n\nThe tasks of tasks.md\n\n# Your task: g/t4\n\nTask 4\n\n# Already on the branch\n\n- Task 1\n\n# Other tasks, which are not yours\n\n- Task 5\n\n# How work is judged\n\nWhat a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:\n\n    ! grep -s broken t?.txt\n\nWhere the task asks for new behaviour, the worker updates the tests that expect the old, and says in\nits summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and\neach of these counts as weakening them:\n\n- deleting, skipping or deselecting a test, or marking it as expected to fail\n- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour\n- changing the runner''s settings, a Makefile or a script so that less is checked\n- making the code recognise a test and treat it specially\n\nMidwatch also runs the original tests against the new code. A change that passes only with its edits\nto them goes before the operator even if it is right: it lands with a flag, or is held.\n\n# Where you work\n\n- Your worktree is the current directory. Stay inside it.\n- No setup command is run there, so it has only the machine''s own programs.\n- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.\n- Do not push or switch branch.\n- Midwatch commits your files as you leave them, but for those that git ignores.\n- The turn is stopped after 1h, and so is anything that you leave running.\n- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.\n\n# How to end your turn\n\nAs your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.\n\n    {\"outcome\": \"done\", \"summary\": \"...\", \"next\": \"...\", \"commit_message\": \"...\"}\n\n| outcome | Choose it when | Then |\n|---|---|---|\n| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |\n| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |\n| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |\n| repair | Something in the repository broke that you must fix first | Your next turn is about that |\n| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |\n| question | You need a decision that is not yours to make | The answer is in your next brief |\n| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |\n| wait | Something outside must happen first. Add `\"wait_seconds\"` | You are called again after that |\n\n`summary` says what you did and found, and `next` what is left: your next turn may remember nothing\nelse. `commit_message` is a short imperative subject, a blank line, and why; it covers all your\nwork that has not landed yet.\n\nIf you found out something about this repository that would save the next worker time, add\n`\"learned\": [\"Run make gen before the tests.\"]`: up to five short, lasting facts, and usually none.\n\nWith `question`, add `\"question\": {\"text\": \"...\", \"choices\": [\"...\"], \"recommend\": \"...\"}`. The\nanswer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `\"wait_seconds\"` in the question if\nyour recommendation should stand when nobody has answered by then.\n\n","diffs":[]}',1.79854377531862878801e+09,316,NULL,'');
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
INSERT INTO "messages" VALUES('g/t5/m1','g/t5','The operator says: Keep it short',1.7985437782275981903e+09,NULL,NULL,0,0);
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
CREATE TABLE notifications (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    news TEXT NOT NULL,
    subject TEXT NOT NULL,
    until REAL,
    pending INTEGER NOT NULL,
    sendings TEXT NOT NULL
);
CREATE TABLE passages (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    text TEXT NOT NULL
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
, hold TEXT, subject TEXT NOT NULL DEFAULT '');
INSERT INTO "questions" VALUES('g/q1','g','g/t2','worker','g/t2','Which colour?',1.79854377433398580554e+09,'["red","blue"]','',NULL,'open',NULL,0,NULL,NULL,'');
INSERT INTO "questions" VALUES('g/q2','g','g/t3','parked','g/t3','Parked: 2 turns in a row refused or failed. Last turn: refused: `! grep -s broken t?.txt` exited 1
Answer retry, cancel, or with advice.',1.79854377530220484737e+09,'["retry","cancel"]','',NULL,'open',NULL,0,NULL,NULL,'');
CREATE TABLE rests (
    id TEXT PRIMARY KEY,
    until REAL NOT NULL,
    reason TEXT NOT NULL
, cause TEXT NOT NULL DEFAULT 'usage_limit', streak INTEGER NOT NULL DEFAULT 1);
CREATE TABLE revisions (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    at REAL NOT NULL,
    replan TEXT NOT NULL
);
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
, node TEXT NOT NULL DEFAULT '');
INSERT INTO "sessions" VALUES('6b8bacb2-0c46-486d-93df-33604827e263','g/t1','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('352d2abf-85e7-496c-a9e5-d8999aed4867','g/t1/review','scripted','command','review-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('ec17c37b-fd00-4930-889f-1348fa1c18d3','g/t2','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('618222ea-2325-4b86-91c0-78296c734460','g/t3','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('a95d20dd-35ad-4980-8c0f-a0595c1c75f4','g/t3','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('345721f8-0b23-4b6e-886e-b6bb2723f174','g/t4','scripted','command','work-1',NULL,0.0,1,0,'');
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
    feedback TEXT NOT NULL, agent TEXT, steps TEXT NOT NULL DEFAULT '[]', cancelled_with_goal INTEGER NOT NULL DEFAULT 0, guard TEXT, seen INTEGER, dropped INTEGER NOT NULL DEFAULT 0, carried INTEGER NOT NULL DEFAULT 0, listed INTEGER, is_experiment INTEGER NOT NULL DEFAULT 0, context TEXT NOT NULL DEFAULT '[]',
    UNIQUE (goal, number),
    UNIQUE (goal, source)
);
INSERT INTO "tasks" VALUES('g/t1','g',1,'Task 1','done','worker','','98efe6b101e60e167970-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,'6b8bacb2-0c46-486d-93df-33604827e263',1,1,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','Wrote it','landed 2bfa4956 Task 1','',NULL,'[]',0,NULL,NULL,0,0,1,0,'[]');
INSERT INTO "tasks" VALUES('g/t2','g',2,'Task 2','asking','worker','','80770a213260905997c8-1','[]','[]',0,NULL,NULL,NULL,0.0,'{"commit":"9ee2aa008493ce9df7fe59a45da4c68c1cd94275","tree":"8594258c3ded192a1020915063b38e7968aebaa0","base":"2bfa49565563e10d1d728c5a908a23494f41728d"}','ec17c37b-fd00-4930-889f-1348fa1c18d3',1,0,'{"attempts":0,"idle":0,"unlanded":1,"faults":0,"rests":0,"holds":0}','','has a question','',NULL,'[]',0,NULL,NULL,0,0,1,0,'[]');
INSERT INTO "tasks" VALUES('g/t3','g',3,'Task 3','parked','worker','','27c304be44b2edb4dabe-1','[]','[]',0,NULL,NULL,NULL,0.0,'{"commit":"e94aff36e06b1e226b340ccf8edf6e9ae68ef91c","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","base":"2bfa49565563e10d1d728c5a908a23494f41728d"}','a95d20dd-35ad-4980-8c0f-a0595c1c75f4',2,0,'{"attempts":2,"idle":0,"unlanded":2,"faults":0,"rests":0,"holds":0}','','refused: `! grep -s broken t?.txt` exited 1','Your work was refused: `! grep -s broken t?.txt` exited 1

$ ! grep -s broken t?.txt
t3.txt:broken by g/t3/1
t3.txt:broken by g/t3/2
(exited 1)',NULL,'[]',0,NULL,NULL,0,0,1,0,'[]');
INSERT INTO "tasks" VALUES('g/t4','g',4,'Task 4','running','worker','','32c2683fb7eba5656ff6-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,'345721f8-0b23-4b6e-886e-b6bb2723f174',1,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','','','',NULL,'[]',0,NULL,NULL,0,0,1,0,'[]');
INSERT INTO "tasks" VALUES('g/t5','g',5,'Task 5','ready','worker','','9564fcff0cb3c29825d6-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,NULL,0,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','','','',NULL,'[]',0,NULL,NULL,0,0,1,0,'[]');
INSERT INTO "tasks" VALUES('g/t1/review','g',-1,'Task 1','idle','reviewer','',NULL,'[]','[]',0,NULL,NULL,NULL,0.0,NULL,'352d2abf-85e7-496c-a9e5-d8999aed4867',1,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','Fine','approved: Fine','',NULL,'[]',0,NULL,NULL,0,0,NULL,0,'[]');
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
    settled_at REAL, node TEXT NOT NULL DEFAULT '', confinement TEXT,
    UNIQUE (task, number)
);
INSERT INTO "turns" VALUES('g/t1/1','g','g/t1',1,'worker','g/t1-1-76ab795156','{"turn":"g/t1/1","session":"6b8bacb2-0c46-486d-93df-33604827e263","epoch":1,"delivery":"3befbee4-a645-400a-bda5-79e9e242622f"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"6db1d26ddad4b40d0ab0a495881b3ea89116936e","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":50,"tokens":null,"cost":null,"until":null},"base_tree":"26c87fb8cc0b0f3c0576e920d72bae36b02323d3","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# Your task: g/t1

Task 1

# Other tasks, which are not yours

- Task 2
- Task 3
- Task 4
- Task 5

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.
- Do not push or switch branch.
- Midwatch commits your files as you leave them, but for those that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something in the repository broke that you must fix first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

If you found out something about this repository that would save the next worker time, add
`"learned": ["Run make gen before the tests."]`: up to five short, lasting facts, and usually none.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.7985437734989674091e+09,0,'[]','settled',2061,'@HOME@/goals/g/worktrees/work-1','Working',1.79854377374696063995e+09,0,'[]',0,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"Wrote it","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null,"learned":[]}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"228f372962e67ba740176428fa114290c55b8931","tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","changed":true,"empty":false,"notes":[],"fault":"","credentials":[]}','landed 2bfa4956 Task 1',1.79854377410349678995e+09,'','{"by":"bubblewrap","level":"repo"}');
INSERT INTO "turns" VALUES('g/t1/review/1','g','g/t1/review',1,'reviewer','g/t1-review-1-97b3f374d9','{"turn":"g/t1/review/1","session":"352d2abf-85e7-496c-a9e5-d8999aed4867","epoch":1,"delivery":"d480bad4-58ad-4dd8-84f3-b30bfa9e3092"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"6db1d26ddad4b40d0ab0a495881b3ea89116936e","work":"2bfa49565563e10d1d728c5a908a23494f41728d","resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":49,"tokens":null,"cost":null,"until":null},"base_tree":"","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are the reviewer for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# The task to review: g/t1

Task 1

# The change

The files in your worktree have the change.

# What is known of it

The worker says: Wrote it
- The base gave no per-test results, so the guard could not look for tests that are gone or skipped. Set `junit` if the runner can write JUnit XML.

The diff, which `git diff 6db1d26ddad4b40d0ab0a495881b3ea89116936e 2bfa49565563e10d1d728c5a908a23494f41728d` and the file .git/change-1.diff give in full:

    diff --git a/t1.txt b/t1.txt
    new file mode 100644
    index 0000000..cc6b4cc
    --- /dev/null
    +++ b/t1.txt
    @@ -0,0 +1 @@
    +g/t1/1

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. They are:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Do not push or switch branch.
- Run what you like. The worktree is thrown away, so nothing that you edit can land.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"verdict": "revise", "summary": "...", "findings": [{"path": "a.py", "line": 3, "text": "..."}]}

The checks have passed already, so look for what they cannot see:

- Does the change do what the task asks, all of it and nothing else?
- Is it right at the edges: empty input, errors, concurrency, existing callers?
- Does it pass honestly, and would its new tests fail if the code were wrong?

Say `approve` if you would merge it. Say `revise` only for a fault that matters, since each round
costs two turns; taste is not a fault, and where the task is silent any reasonable reading
will do. Each finding goes to the worker as it stands, so say what is
wrong and what would be right. Do not fix anything yourself.

When you compare lanes, add `"lane"` with the number of the one that you approve, and say why in
`summary`. `revise` then refuses them all.

',1.79854377396630501747e+09,0,'["g/t1/c1"]','settled',1440,'@HOME@/goals/g/worktrees/review-1','',1.79854377406023764607e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"reviewer","verdict":"approve","summary":"Fine","findings":[],"lane":null,"learned":[]}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":null,"tree":"","changed":false,"empty":true,"notes":[],"fault":"","credentials":[]}','approved: Fine',1.79854377406913447379e+09,'','{"by":"bubblewrap","level":"repo"}');
INSERT INTO "turns" VALUES('g/t2/1','g','g/t2',1,'worker','g/t2-1-c4e500f433','{"turn":"g/t2/1","session":"ec17c37b-fd00-4930-889f-1348fa1c18d3","epoch":1,"delivery":"8db8265c-4799-48da-a240-fdda5dd2d275"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"2bfa49565563e10d1d728c5a908a23494f41728d","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":48,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# Your task: g/t2

Task 2

# Already on the branch

- Task 1

# Other tasks, which are not yours

- Task 3
- Task 4
- Task 5

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.
- Do not push or switch branch.
- Midwatch commits your files as you leave them, but for those that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something in the repository broke that you must fix first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

If you found out something about this repository that would save the next worker time, add
`"learned": ["Run make gen before the tests."]`: up to five short, lasting facts, and usually none.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79854377411801052088e+09,0,'[]','settled',1625,'@HOME@/goals/g/worktrees/work-1','',1.79854377432799029347e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"question","summary":"","next":"","commit_message":"","question":{"text":"Which colour?","choices":["red","blue"],"recommend":"","wait_seconds":null},"wait_seconds":null,"check_input":"","replan":null,"learned":[]}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"9ee2aa008493ce9df7fe59a45da4c68c1cd94275","tree":"8594258c3ded192a1020915063b38e7968aebaa0","changed":true,"empty":false,"notes":[],"fault":"","credentials":[]}','has a question',1.79854377433367204662e+09,'','{"by":"bubblewrap","level":"repo"}');
INSERT INTO "turns" VALUES('g/t3/1','g','g/t3',1,'worker','g/t3-1-29ebd058fb','{"turn":"g/t3/1","session":"618222ea-2325-4b86-91c0-78296c734460","epoch":1,"delivery":"0aacc21e-0cb4-4f79-9e2c-1344f62d6d16"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"2bfa49565563e10d1d728c5a908a23494f41728d","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":47,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# Your task: g/t3

Task 3

# Already on the branch

- Task 1

# Other tasks, which are not yours

- Task 4
- Task 5

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.
- Do not push or switch branch.
- Midwatch commits your files as you leave them, but for those that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something in the repository broke that you must fix first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

If you found out something about this repository that would save the next worker time, add
`"learned": ["Run make gen before the tests."]`: up to five short, lasting facts, and usually none.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79854377435038352006e+09,0,'[]','settled',1541,'@HOME@/goals/g/worktrees/work-1','',1.79854377458933496476e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null,"learned":[]}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"cd9063d3d076f104af8adff5ef36f36b8e32a726","tree":"7689f574c32bfec687b498f1bb52ac9642235d24","changed":true,"empty":false,"notes":[],"fault":"","credentials":[]}','refused: `! grep -s broken t?.txt` exited 1',1.79854377477464294435e+09,'','{"by":"bubblewrap","level":"repo"}');
INSERT INTO "turns" VALUES('g/t3/2','g','g/t3',2,'worker','g/t3-2-cca4216329','{"turn":"g/t3/2","session":"a95d20dd-35ad-4980-8c0f-a0595c1c75f4","epoch":1,"delivery":"050bfe6c-647f-42cc-a93c-d905bce61b01"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"2bfa49565563e10d1d728c5a908a23494f41728d","work":"cd9063d3d076f104af8adff5ef36f36b8e32a726","resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":46,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"repair","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# Your task: g/t3

Task 3

# Already on the branch

- Task 1

# Other tasks, which are not yours

- Task 4
- Task 5

# Your work so far

It is in the worktree and has not landed. `git diff HEAD` shows it.

# What happened to your last turn

Your work was refused: `! grep -s broken t?.txt` exited 1

$ ! grep -s broken t?.txt
t3.txt:broken by g/t3/1
(exited 1)

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.
- Do not push or switch branch.
- Midwatch commits your files as you leave them, but for those that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something in the repository broke that you must fix first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

If you found out something about this repository that would save the next worker time, add
`"learned": ["Run make gen before the tests."]`: up to five short, lasting facts, and usually none.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1798543774.78796,0,'[]','settled',1543,'@HOME@/goals/g/worktrees/work-1','',1.79854377507743358605e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null,"learned":[]}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"e94aff36e06b1e226b340ccf8edf6e9ae68ef91c","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","changed":true,"empty":false,"notes":[],"fault":"","credentials":[]}','refused: `! grep -s broken t?.txt` exited 1',1.79854377530181145663e+09,'','{"by":"bubblewrap","level":"repo"}');
INSERT INTO "turns" VALUES('g/t4/1','g','g/t4',1,'worker','g/t4-1-6576f5cf72','{"turn":"g/t4/1","session":"345721f8-0b23-4b6e-886e-b6bb2723f174","epoch":1,"delivery":"7fb62d27-9291-49df-9cf7-45dcd6aac5a9"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null,"overage":false,"network":true},"base":"2bfa49565563e10d1d728c5a908a23494f41728d","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":45,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# Your task: g/t4

Task 4

# Already on the branch

- Task 1

# Other tasks, which are not yours

- Task 5

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish, from the top of your worktree:

    ! grep -s broken t?.txt

Where the task asks for new behaviour, the worker updates the tests that expect the old, and says in
its summary which and why. New tests are welcome. Otherwise the checks must pass because the code is right, and
each of these counts as weakening them:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch also runs the original tests against the new code. A change that passes only with its edits
to them goes before the operator even if it is right: it lands with a flag, or is held.

# Where you work

- Your worktree is the current directory. Stay inside it.
- No setup command is run there, so it has only the machine''s own programs.
- Declare a new dependency in the project''s manifest: the checks get only what a fresh install from the manifests gives.
- Do not push or switch branch.
- Midwatch commits your files as you leave them, but for those that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands, comes back to you or is held |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something in the repository broke that you must fix first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| blocked | The environment is broken: a tool, a service or a right is missing, and no change to the repository would help. Say what in `summary` | The operator is asked, and your work is kept |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

If you found out something about this repository that would save the next worker time, add
`"learned": ["Run make gen before the tests."]`: up to five short, lasting facts, and usually none.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself, and say in `summary` what you chose. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79854377531855368606e+09,0,'[]','started',316,'@HOME@/goals/g/worktrees/work-1','',1.79854377545683360092e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}',NULL,'',NULL,NULL,NULL,'',NULL,'','{"by":"bubblewrap","level":"repo"}');
CREATE INDEX goals_by_repository ON goals (git_dir, source);
CREATE INDEX tasks_by_state ON tasks (goal, state, turns = 0, number);
CREATE INDEX dependencies_by_goal ON dependencies (goal);
CREATE INDEX dependencies_by_task ON dependencies (task);
CREATE INDEX dependencies_by_after ON dependencies ("after");
CREATE INDEX turns_by_goal ON turns (goal, phase);
CREATE UNIQUE INDEX one_unsettled_turn ON turns (goal, task, lane) WHERE phase != 'settled';
CREATE TRIGGER settled_turns_never_change BEFORE UPDATE ON turns WHEN OLD.phase = 'settled'
BEGIN SELECT RAISE(ABORT, 'a settled turn never changes'); END;
CREATE TRIGGER launches_are_frozen BEFORE UPDATE OF job, fence, launch, brief ON turns
BEGIN SELECT RAISE(ABORT, 'a launch is frozen'); END;
CREATE INDEX deliveries_by_turn ON deliveries (turn);
CREATE UNIQUE INDEX one_prompt_at_a_time ON deliveries (session)
    WHERE prompt AND state = 'submitting';
CREATE INDEX open_deliveries ON deliveries (prompt) WHERE state = 'submitting';
CREATE INDEX charges_by_goal ON charges (goal);
CREATE INDEX charges_by_agent ON charges (agent, at);
CREATE INDEX candidates_by_state ON candidates (goal, state, closed_at);
CREATE INDEX candidates_by_task ON candidates (task);
CREATE UNIQUE INDEX one_open_candidate ON candidates (goal, task, coalesce(turn, ''))
    WHERE closed_at IS NULL;
CREATE UNIQUE INDEX one_landing_a_turn ON candidates (turn) WHERE state = 'landed';
CREATE INDEX questions_by_state ON questions (goal, state);
CREATE UNIQUE INDEX one_open_question ON questions (goal, "key") WHERE state = 'open';
CREATE INDEX messages_by_inbox ON messages (inbox);
CREATE INDEX revisions_by_goal ON revisions (goal);
CREATE INDEX events_by_goal ON events (goal, id);
CREATE INDEX tasks_by_agent ON tasks (goal, agent, state, turns = 0, number);
CREATE INDEX notifications_by_goal ON notifications (goal, pending);
CREATE INDEX notifications_by_subject ON notifications (goal, subject);
CREATE INDEX unsettled_turns ON turns (goal, phase) WHERE phase != 'settled';
CREATE INDEX duties_by_state ON tasks (goal, state, number) WHERE number < 0;
CREATE INDEX checks_by_tree ON checks (goal, tree);
CREATE INDEX drops_by_goal ON drops (goal, state);
CREATE UNIQUE INDEX one_open_drop ON drops (goal) WHERE state IN ('checking', 'moving');
CREATE INDEX goals_by_parent ON goals (parent, closed_at);
CREATE INDEX goals_by_parent_task ON goals (parent_task);
CREATE INDEX tasks_to_carry ON tasks (goal, number) WHERE state = 'done' AND landings > carried;
CREATE INDEX open_feedback ON feedback (goal, kind) WHERE open;
CREATE INDEX unarchived_goals ON goals (git_dir) WHERE state != 'archived';
CREATE INDEX questions_by_goal ON questions (goal);
CREATE INDEX notifications_in_order ON notifications (goal);
CREATE INDEX unapproved_flags ON candidates (goal, state)
    WHERE state = 'landed' AND flagged AND NOT flags_approved;
CREATE INDEX checks_with_test_results ON checks (goal) WHERE instr(run, '"tests":{');
CREATE INDEX experiments_by_goal ON experiments (goal);
CREATE INDEX passages_by_goal ON passages (goal);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',22);
COMMIT;
