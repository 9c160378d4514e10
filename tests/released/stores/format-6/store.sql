PRAGMA journal_mode = wal;
PRAGMA application_id = 1296647255;
PRAGMA user_version = 6;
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
, flags_approved INTEGER NOT NULL DEFAULT 0);
INSERT INTO "candidates" VALUES('g/t1/c1','g','g/t1','g/t1/1','{"commit":"aa6e02bfceee4dbe2f956efb95c50a3a86b62c87","tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","base":"11b0d46b7f786aebf8e0f49ee206fb47e6bf349b"}','Task 1

Wrote it

Midwatch-Task: g/t1
Midwatch-Turn: g/t1/1
',1,'[]',1,'["Approved by scripted in g/t1/review/1: Fine"]',3,1000,1.79835642536410522454e+09,'landed','11b0d46b7f786aebf8e0f49ee206fb47e6bf349b','b98f31cf40f3c415af82513274ce341415f0555a','9cc43474933dfb24c0faea3e4e0f351e1d1248ae','{"ruling":"passed","reason":"the checks pass","evidence":"","checks":["g/check-1c2be049a0"],"notes":["The base gave no per-test results, so the guard could not look for tests that are gone or skipped. Set `junit` if the runner can write JUnit XML.","Approved by scripted in g/t1/review/1: Fine"],"findings":[],"flags":[],"checked":"b98f31cf40f3c415af82513274ce341415f0555a","excused":false,"proof":{"commands":["! grep -s broken t?.txt"],"passed":null,"fixed":0,"new":0,"fixed_names":[]}}',1.79835642544446182248e+09,0);
INSERT INTO "candidates" VALUES('g/t3/c1','g','g/t3','g/t3/1','{"commit":"7b1cf625e301447ad37f91fdc8b3ec7386464ec1","tree":"7689f574c32bfec687b498f1bb52ac9642235d24","base":"b98f31cf40f3c415af82513274ce341415f0555a"}','Task 3

Midwatch-Task: g/t3
Midwatch-Turn: g/t3/1
',1,'[]',0,'[]',0,1000,1.79835642551891732214e+09,'refused','b98f31cf40f3c415af82513274ce341415f0555a','6f5edc106147931aee0c7c2e44e64b3ba4f32ca1','7689f574c32bfec687b498f1bb52ac9642235d24','{"ruling":"failed","reason":"`! grep -s broken t?.txt` exited 1","evidence":"$ ! grep -s broken t?.txt\nt3.txt:broken by g/t3/1\n(exited 1)","checks":["g/check-62f5dfbe00"],"notes":[],"findings":[],"flags":[],"checked":null,"excused":false,"proof":null}',1.79835642554465508459e+09,0);
INSERT INTO "candidates" VALUES('g/t3/c2','g','g/t3','g/t3/2','{"commit":"2ea320df8f608c55c96a7ab7d614b914bb7bcf63","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","base":"b98f31cf40f3c415af82513274ce341415f0555a"}','Task 3

Midwatch-Task: g/t3
Midwatch-Turn: g/t3/2
',1,'[]',0,'[]',0,1000,1.79835642558446836473e+09,'refused','b98f31cf40f3c415af82513274ce341415f0555a','fb64b2206fc9aeb0a0c485b13e8afbf970ee7ade','0bc4acdcecb48687180d20323e3f7ab9bc10c43b','{"ruling":"failed","reason":"`! grep -s broken t?.txt` exited 1","evidence":"$ ! grep -s broken t?.txt\nt3.txt:broken by g/t3/1\nt3.txt:broken by g/t3/2\n(exited 1)","checks":["g/check-b89ce6c1a2"],"notes":[],"findings":[],"flags":[],"checked":null,"excused":false,"proof":null}',1.79835642561075806618e+09,0);
CREATE TABLE charges (
    id TEXT PRIMARY KEY REFERENCES turns,
    goal TEXT NOT NULL REFERENCES goals,
    agent TEXT NOT NULL,
    at REAL NOT NULL,
    turns INTEGER NOT NULL,
    usage TEXT NOT NULL
);
INSERT INTO "charges" VALUES('g/t1/review/1','g','scripted',1.79835642543259978292e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t1/1','g','scripted',1.7983564254452853203e+09,1,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t2/1','g','scripted',1.79835642548217415808e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t3/1','g','scripted',1.79835642554509258271e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
INSERT INTO "charges" VALUES('g/t3/2','g','scripted',1.79835642561117410665e+09,1,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}');
CREATE TABLE checks (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    fingerprint TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    tree TEXT NOT NULL,
    run TEXT,
    UNIQUE (goal, fingerprint)
);
INSERT INTO "checks" VALUES('g/check-f262becfe2','g','97ff40e03ca5956a52177b0206ff8ad43a98e494b55e414a408d57e44222e01c','11b0d46b7f786aebf8e0f49ee206fb47e6bf349b','26c87fb8cc0b0f3c0576e920d72bae36b02323d3','{"commands":[{"command":"! grep -s broken t?.txt","status":"passed","detail":"exited 0","seconds":0.0022688380000204234,"output":"","tests":null,"selectable":false}],"stopped":false,"tree":"","message":"","node":null}');
INSERT INTO "checks" VALUES('g/check-1c2be049a0','g','6adc65a74718a600ad34a897ab31a4ea4ed09f4c1c1a707fa50314cc4bab8148','b98f31cf40f3c415af82513274ce341415f0555a','9cc43474933dfb24c0faea3e4e0f351e1d1248ae','{"commands":[{"command":"! grep -s broken t?.txt","status":"passed","detail":"exited 0","seconds":0.002539750999972057,"output":"","tests":null,"selectable":false}],"stopped":false,"tree":"","message":"","node":null}');
INSERT INTO "checks" VALUES('g/check-62f5dfbe00','g','f5212c8b3144b9c58703f0bacc8e4a49f885a43be3bed23c927ec5e9e8f6fe4d','6f5edc106147931aee0c7c2e44e64b3ba4f32ca1','7689f574c32bfec687b498f1bb52ac9642235d24','{"commands":[{"command":"! grep -s broken t?.txt","status":"failed","detail":"exited 1","seconds":0.0025865220000014233,"output":"t3.txt:broken by g/t3/1\n","tests":null,"selectable":false}],"stopped":false,"tree":"","message":"","node":null}');
INSERT INTO "checks" VALUES('g/check-b89ce6c1a2','g','579829021a6a84c93628ec5093e7888111df2ed8ab541c113cf16954fd86a6af','fb64b2206fc9aeb0a0c485b13e8afbf970ee7ade','0bc4acdcecb48687180d20323e3f7ab9bc10c43b','{"commands":[{"command":"! grep -s broken t?.txt","status":"failed","detail":"exited 1","seconds":0.0024256920000311766,"output":"t3.txt:broken by g/t3/1\nt3.txt:broken by g/t3/2\n","tests":null,"selectable":false}],"stopped":false,"tree":"","message":"","node":null}');
CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    turn TEXT NOT NULL REFERENCES turns,
    session TEXT NOT NULL REFERENCES sessions,
    prompt INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('7b5bcb36-7bd2-4dde-8a4c-fabfc42d3bf3','g/t1/1','29a82252-4a77-4319-832d-a3631509e7f2',1,'accepted','');
INSERT INTO "deliveries" VALUES('e979a66f-4f51-478e-babb-f1b27e02c859','g/t1/review/1','4302e9a5-617b-4718-ae62-00683e38b432',1,'accepted','');
INSERT INTO "deliveries" VALUES('88476537-59e6-4620-a095-7ca5a2e722c9','g/t2/1','96d35512-b78a-4dbf-be1f-1e1e8dc2679e',1,'accepted','');
INSERT INTO "deliveries" VALUES('868b2088-6037-4706-9497-37e4851d1f9d','g/t3/1','62a78ec5-ffd3-49a2-8b17-ce21384e760a',1,'accepted','');
INSERT INTO "deliveries" VALUES('66c76985-2c75-49e3-bcd5-67251db587ce','g/t3/2','bddffeb8-424a-4bed-a21f-c711a4c7ff8c',1,'accepted','');
INSERT INTO "deliveries" VALUES('35f75cd4-4f44-4f2b-a50a-11b2f48ec146','g/t4/1','e87ee880-ab55-4a4e-90b6-362eda38e95b',1,'submitting','');
CREATE TABLE dependencies (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    task TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED,
    "after" TEXT NOT NULL REFERENCES tasks DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    goal TEXT NOT NULL,
    subject TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,1.79835642516258835789e+09,'g','g','checking','rehearsing on 11b0d46b: ! grep -s broken t?.txt');
INSERT INTO "events" VALUES(2,1.79835642531590890881e+09,'g','g','notice','the checks pass on the base');
INSERT INTO "events" VALUES(3,1.79835642532481622696e+09,'g','g/t1/1','turn','scripted starts on: Task 1');
INSERT INTO "events" VALUES(4,1.79835642536424875253e+09,'g','g/t1/1','reported','scripted says done: Wrote it');
INSERT INTO "events" VALUES(5,1.79835642538002300262e+09,'g','g/t1','checking','checking b98f31cf: ! grep -s broken t?.txt');
INSERT INTO "events" VALUES(6,1.79835642540339016911e+09,'g','g/t1/review/1','turn','scripted reviews: Task 1');
INSERT INTO "events" VALUES(7,1.79835642543265700338e+09,'g','g/t1/review/1','settled','approved: Fine');
INSERT INTO "events" VALUES(8,1.79835642544535470013e+09,'g','g/t1/1','landed','landed b98f31cf Task 1');
INSERT INTO "events" VALUES(9,1.79835642544792246818e+09,'g','g/t2/1','turn','scripted starts on: Task 2');
INSERT INTO "events" VALUES(10,1.79835642548221778867e+09,'g','g/t2/1','settled','has a question');
INSERT INTO "events" VALUES(11,1.79835642548255968098e+09,'g','g/q1','question','Which colour?');
INSERT INTO "events" VALUES(12,1.79835642548517251008e+09,'g','g/t3/1','turn','scripted starts on: Task 3');
INSERT INTO "events" VALUES(13,1.7983564255189733505e+09,'g','g/t3/1','reported','scripted says done');
INSERT INTO "events" VALUES(14,1.79835642552937746046e+09,'g','g/t3','checking','checking 6f5edc10: ! grep -s broken t?.txt');
INSERT INTO "events" VALUES(15,1.79835642554513955122e+09,'g','g/t3/1','refused','refused: `! grep -s broken t?.txt` exited 1');
INSERT INTO "events" VALUES(16,1.79835642554799246791e+09,'g','g/t3/2','turn','scripted goes on with: Task 3');
INSERT INTO "events" VALUES(17,1.79835642558452701573e+09,'g','g/t3/2','reported','scripted says done');
INSERT INTO "events" VALUES(18,1.79835642559462070464e+09,'g','g/t3','checking','checking fb64b220: ! grep -s broken t?.txt');
INSERT INTO "events" VALUES(19,1.79835642561120867726e+09,'g','g/t3/2','refused','refused: `! grep -s broken t?.txt` exited 1');
INSERT INTO "events" VALUES(20,1.79835642561155176167e+09,'g','g/q2','question','Parked: 2 turns in a row refused or failed. Last turn: refused: `! grep -s broken t?.txt` exited 1 Answer retry, cancel, or with advice.');
INSERT INTO "events" VALUES(21,1.79835642561478376393e+09,'g','g/t4/1','turn','scripted starts on: Task 4');
INSERT INTO "events" VALUES(22,1.79835642611129927631e+09,'g','g/t5','told','The operator says: Keep it short');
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
, merged_head TEXT NOT NULL DEFAULT '', merged_into TEXT NOT NULL DEFAULT '', merge_passed TEXT NOT NULL DEFAULT '', pull_request TEXT NOT NULL DEFAULT '');
INSERT INTO "goals" VALUES('g','@REPO@/.git','@REPO@','file tasks.md','The tasks of tasks.md','refs/heads/trunk','11b0d46b7f786aebf8e0f49ee206fb47e6bf349b','b98f31cf40f3c415af82513274ce341415f0555a','{"checks":["! grep -s broken t?.txt"],"review":true}','{"worker":[{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0,"price":null}],"checks":["! grep -s broken t?.txt"],"preparation":{"setup":null,"include":[],"wrapper":[],"python_path":[]},"limits":{"turn_time":3600,"check_time":1200,"grace":5,"stall":900,"startup":120,"silence":600,"attempts":2,"checks":2,"batch":16,"task_turns":20,"min_free_mb":500},"max_turns":null,"allow_failing":false,"junit":[],"protect":[],"guard":"hold","leader":[],"reviewer":[{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0,"price":null}],"workers":1,"lanes":1,"max_tokens":null,"max_cost":null,"until":null,"notifies":false,"assigned":[],"fleet":null}',1.79835642513743376733e+09,'active',0,NULL,5,0,'',0,0,'f57ab8d7e486829fa8fb3cfc5542b0612be1c34e2aeaf9f9cfd943e344bba3c0',6,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}',4,'','','','');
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
INSERT INTO "jobs" VALUES('g/t4-1-88a78734c2','g','g/t4','work-1',21000,'{"kind":"turn","key":"g/t4-1-88a78734c2","goal":"g","git_dir":"@REPO@/.git","checkout":"@REPO@","worktree":"work-1","port":21000,"preparation":{"setup":null,"include":[],"wrapper":[],"python_path":[]},"setup_time":1200.0,"grace":5.0,"fleet":null,"fence":{"turn":"g/t4/1","session":"e87ee880-ab55-4a4e-90b6-362eda38e95b","epoch":1,"delivery":"35f75cd4-4f44-4f2b-a50a-11b2f48ec146"},"role":"worker","task":"g/t4","title":"Task 4","launch":{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"b98f31cf40f3c415af82513274ce341415f0555a","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":45,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""},"brief":"You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a\ntime: nobody is reading along, so do not wait for a reply. This brief is complete, and where it\ndiffers from what you remember, it is right.\n\n# The goal\n\nThe tasks of tasks.md\n\n# Your task: g/t4\n\nTask 4\n\n# Already on the branch\n\n- Task 1\n\n# Other tasks, which are not yours\n\n- Task 5\n\n# How work is judged\n\nWhat a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:\n\n    ! grep -s broken t?.txt\n\nThe checks must pass because the code is right. Each of these counts as weakening a check:\n\n- deleting, skipping or deselecting a test, or marking it as expected to fail\n- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour\n- changing the runner''s settings, a Makefile or a script so that less is checked\n- making the code recognise a test and treat it specially\n\nMidwatch compares the tests that ran before and after a change, and runs the original tests against\nthe new code. Where a test is itself wrong, the worker changes it and says exactly why in its\nsummary, and the operator decides. Adding tests is welcome.\n\n# Where you work\n\n- Your worktree is the current directory. Stay inside it.\n- Midwatch commits. Do not commit, stash, push or switch branch.\n- Leave your changes in the files. All of them are kept, except in files that git ignores.\n- The turn is stopped after 1h, and so is anything that you leave running.\n- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.\n\n# How to end your turn\n\nAs your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.\n\n    {\"outcome\": \"done\", \"summary\": \"...\", \"next\": \"...\", \"commit_message\": \"...\"}\n\n| outcome | Choose it when | Then |\n|---|---|---|\n| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |\n| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |\n| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |\n| repair | Something broke that must be mended first | Your next turn is about that |\n| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |\n| question | You need a decision that is not yours to make | The answer is in your next brief |\n| wait | Something outside must happen first. Add `\"wait_seconds\"` | You are called again after that |\n\n`summary` says what you did and found, and `next` what is left: your next turn may remember nothing\nelse. `commit_message` is a short imperative subject, a blank line, and why; it covers all your\nwork that has not landed yet.\n\nWith `question`, add `\"question\": {\"text\": \"...\", \"choices\": [\"...\"], \"recommend\": \"...\"}`. The\nanswer may take hours, so settle small matters yourself. Put `\"wait_seconds\"` in the question if\nyour recommendation should stand when nobody has answered by then.\n\n"}',1.79835642561467885973e+09,267,NULL,'');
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
INSERT INTO "messages" VALUES('g/t5/m1','g/t5','The operator says: Keep it short',1.7983564261112418175e+09,NULL,NULL,0,0);
CREATE TABLE notifications (
    id TEXT PRIMARY KEY,
    goal TEXT NOT NULL REFERENCES goals,
    news TEXT NOT NULL,
    subject TEXT NOT NULL,
    until REAL,
    pending INTEGER NOT NULL,
    sendings TEXT NOT NULL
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
INSERT INTO "questions" VALUES('g/q1','g','g/t2','worker','g/t2','Which colour?',1.798356425482395649e+09,'["red","blue"]','',NULL,'open',NULL,0,NULL);
INSERT INTO "questions" VALUES('g/q2','g','g/t3','parked','g/t3','Parked: 2 turns in a row refused or failed. Last turn: refused: `! grep -s broken t?.txt` exited 1
Answer retry, cancel, or with advice.',1.798356425611484766e+09,'["retry","cancel"]','',NULL,'open',NULL,0,NULL);
CREATE TABLE rests (
    id TEXT PRIMARY KEY,
    until REAL NOT NULL,
    reason TEXT NOT NULL
);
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
INSERT INTO "sessions" VALUES('29a82252-4a77-4319-832d-a3631509e7f2','g/t1','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('4302e9a5-617b-4718-ae62-00683e38b432','g/t1/review','scripted','command','review-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('96d35512-b78a-4dbf-be1f-1e1e8dc2679e','g/t2','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('62a78ec5-ffd3-49a2-8b17-ce21384e760a','g/t3','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('bddffeb8-424a-4bed-a21f-c711a4c7ff8c','g/t3','scripted','command','work-1',NULL,0.0,1,0,'');
INSERT INTO "sessions" VALUES('e87ee880-ab55-4a4e-90b6-362eda38e95b','g/t4','scripted','command','work-1',NULL,0.0,1,0,'');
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
    feedback TEXT NOT NULL, agent TEXT, steps TEXT NOT NULL DEFAULT '[]',
    UNIQUE (goal, number),
    UNIQUE (goal, source)
);
INSERT INTO "tasks" VALUES('g/t1','g',1,'Task 1','done','worker','','98efe6b101e60e167970-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,'29a82252-4a77-4319-832d-a3631509e7f2',1,1,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','Wrote it','landed b98f31cf Task 1','',NULL,'[]');
INSERT INTO "tasks" VALUES('g/t2','g',2,'Task 2','asking','worker','','80770a213260905997c8-1','[]','[]',0,NULL,NULL,NULL,0.0,'{"commit":"b6f71131c766fe46e11f004b42434ba1632a3fc9","tree":"8594258c3ded192a1020915063b38e7968aebaa0","base":"b98f31cf40f3c415af82513274ce341415f0555a"}','96d35512-b78a-4dbf-be1f-1e1e8dc2679e',1,0,'{"attempts":0,"idle":0,"unlanded":1,"faults":0,"rests":0,"holds":0}','','has a question','',NULL,'[]');
INSERT INTO "tasks" VALUES('g/t3','g',3,'Task 3','parked','worker','','27c304be44b2edb4dabe-1','[]','[]',0,NULL,NULL,NULL,0.0,'{"commit":"2ea320df8f608c55c96a7ab7d614b914bb7bcf63","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","base":"b98f31cf40f3c415af82513274ce341415f0555a"}','bddffeb8-424a-4bed-a21f-c711a4c7ff8c',2,0,'{"attempts":2,"idle":0,"unlanded":2,"faults":0,"rests":0,"holds":0}','','refused: `! grep -s broken t?.txt` exited 1','Your work was refused: `! grep -s broken t?.txt` exited 1

$ ! grep -s broken t?.txt
t3.txt:broken by g/t3/1
t3.txt:broken by g/t3/2
(exited 1)',NULL,'[]');
INSERT INTO "tasks" VALUES('g/t4','g',4,'Task 4','running','worker','','32c2683fb7eba5656ff6-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,'e87ee880-ab55-4a4e-90b6-362eda38e95b',1,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','','','',NULL,'[]');
INSERT INTO "tasks" VALUES('g/t5','g',5,'Task 5','ready','worker','','9564fcff0cb3c29825d6-1','[]','[]',0,NULL,NULL,NULL,0.0,NULL,NULL,0,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','','','',NULL,'[]');
INSERT INTO "tasks" VALUES('g/t1/review','g',-1,'Task 1','idle','reviewer','',NULL,'[]','[]',0,NULL,NULL,NULL,0.0,NULL,'4302e9a5-617b-4718-ae62-00683e38b432',1,0,'{"attempts":0,"idle":0,"unlanded":0,"faults":0,"rests":0,"holds":0}','Fine','approved: Fine','',NULL,'[]');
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
    settled_at REAL, node TEXT NOT NULL DEFAULT '',
    UNIQUE (task, number)
);
INSERT INTO "turns" VALUES('g/t1/1','g','g/t1',1,'worker','g/t1-1-bec18029f2','{"turn":"g/t1/1","session":"29a82252-4a77-4319-832d-a3631509e7f2","epoch":1,"delivery":"7b5bcb36-7bd2-4dde-8a4c-fabfc42d3bf3"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"11b0d46b7f786aebf8e0f49ee206fb47e6bf349b","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":50,"tokens":null,"cost":null,"until":null},"base_tree":"26c87fb8cc0b0f3c0576e920d72bae36b02323d3","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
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

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
- Leave your changes in the files. All of them are kept, except in files that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something broke that must be mended first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79835642532456779479e+09,0,'[]','settled',1969,'@HOME@/goals/g/worktrees/work-1','Working',1.79835642536237764362e+09,0,'[]',0,'{"input_tokens":1200,"output_tokens":80,"cost_usd":0.25,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"Wrote it","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"aa6e02bfceee4dbe2f956efb95c50a3a86b62c87","tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","changed":true,"empty":false,"notes":[]}','landed b98f31cf Task 1',1.7983564254452853203e+09,'');
INSERT INTO "turns" VALUES('g/t1/review/1','g','g/t1/review',1,'reviewer','g/t1-review-1-0bd658e40f','{"turn":"g/t1/review/1","session":"4302e9a5-617b-4718-ae62-00683e38b432","epoch":1,"delivery":"e979a66f-4f51-478e-babb-f1b27e02c859"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"11b0d46b7f786aebf8e0f49ee206fb47e6bf349b","work":"b98f31cf40f3c415af82513274ce341415f0555a","resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":49,"tokens":null,"cost":null,"until":null},"base_tree":"","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are the reviewer for one goal in a git repository. Midwatch runs you unattended, one turn at a
time: nobody is reading along, so do not wait for a reply. This brief is complete, and where it
differs from what you remember, it is right.

# The goal

The tasks of tasks.md

# The task to review: g/t1

Task 1

# The change

The change is in your worktree, and `git diff HEAD` shows it.

# What is known of it

`git diff 11b0d46b7f786aebf8e0f49ee206fb47e6bf349b b98f31cf40f3c415af82513274ce341415f0555a`
The worker says: Wrote it
- The base gave no per-test results, so the guard could not look for tests that are gone or skipped. Set `junit` if the runner can write JUnit XML.

# How work is judged

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. They are:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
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
costs two turns; taste is not a fault. Each finding goes to the worker as it stands, so say what is
wrong and what would be right. Do not mend anything yourself.

When you compare lanes, add `"lane"` with the number of the one that you approve, and say why in
`summary`. `revise` then refuses them all.

',1.79835642540322184564e+09,0,'["g/t1/c1"]','settled',1351,'@HOME@/goals/g/worktrees/review-1','',1.79835642543026852607e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"reviewer","verdict":"approve","summary":"Fine","findings":[],"lane":null}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":null,"tree":"","changed":false,"empty":true,"notes":[]}','approved: Fine',1.79835642543259978292e+09,'');
INSERT INTO "turns" VALUES('g/t2/1','g','g/t2',1,'worker','g/t2-1-0d1a24c541','{"turn":"g/t2/1","session":"96d35512-b78a-4dbf-be1f-1e1e8dc2679e","epoch":1,"delivery":"88476537-59e6-4620-a095-7ca5a2e722c9"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"b98f31cf40f3c415af82513274ce341415f0555a","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":48,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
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

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
- Leave your changes in the files. All of them are kept, except in files that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something broke that must be mended first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79835642544770431521e+09,0,'[]','settled',1537,'@HOME@/goals/g/worktrees/work-1','',1.79835642547995281214e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"question","summary":"","next":"","commit_message":"","question":{"text":"Which colour?","choices":["red","blue"],"recommend":"","wait_seconds":null},"wait_seconds":null,"check_input":"","replan":null}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"b6f71131c766fe46e11f004b42434ba1632a3fc9","tree":"8594258c3ded192a1020915063b38e7968aebaa0","changed":true,"empty":false,"notes":[]}','has a question',1.79835642548217415808e+09,'');
INSERT INTO "turns" VALUES('g/t3/1','g','g/t3',1,'worker','g/t3-1-b7777958a4','{"turn":"g/t3/1","session":"62a78ec5-ffd3-49a2-8b17-ce21384e760a","epoch":1,"delivery":"868b2088-6037-4706-9497-37e4851d1f9d"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"b98f31cf40f3c415af82513274ce341415f0555a","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":47,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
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

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
- Leave your changes in the files. All of them are kept, except in files that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something broke that must be mended first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79835642548504161838e+09,0,'[]','settled',1453,'@HOME@/goals/g/worktrees/work-1','',1.79835642551769614222e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"7b1cf625e301447ad37f91fdc8b3ec7386464ec1","tree":"7689f574c32bfec687b498f1bb52ac9642235d24","changed":true,"empty":false,"notes":[]}','refused: `! grep -s broken t?.txt` exited 1',1.79835642554509258271e+09,'');
INSERT INTO "turns" VALUES('g/t3/2','g','g/t3',2,'worker','g/t3-2-e340025541','{"turn":"g/t3/2","session":"bddffeb8-424a-4bed-a21f-c711a4c7ff8c","epoch":1,"delivery":"66c76985-2c75-49e3-bcd5-67251db587ce"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"b98f31cf40f3c415af82513274ce341415f0555a","work":"7b1cf625e301447ad37f91fdc8b3ec7386464ec1","resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":46,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"repair","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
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

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
- Leave your changes in the files. All of them are kept, except in files that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something broke that must be mended first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79835642554777979849e+09,0,'[]','settled',1454,'@HOME@/goals/g/worktrees/work-1','',1.79835642558318042753e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}','{"role":"worker","outcome":"done","summary":"","next":"","commit_message":"","question":null,"wait_seconds":null,"check_input":"","replan":null}','',NULL,'{"kind":"expected","code":0,"stop":null}','{"fact":"captured","commit":"2ea320df8f608c55c96a7ab7d614b914bb7bcf63","tree":"0bc4acdcecb48687180d20323e3f7ab9bc10c43b","changed":true,"empty":false,"notes":[]}','refused: `! grep -s broken t?.txt` exited 1',1.79835642561117410665e+09,'');
INSERT INTO "turns" VALUES('g/t4/1','g','g/t4',1,'worker','g/t4-1-88a78734c2','{"turn":"g/t4/1","session":"e87ee880-ab55-4a4e-90b6-362eda38e95b","epoch":1,"delivery":"35f75cd4-4f44-4f2b-a50a-11b2f48ec146"}','{"agent":{"name":"scripted","kind":"command","command":["@SCRATCH@/agent"],"model":null,"permissions":"workspace","quota":null,"reserve":0.0,"price":null},"base":"b98f31cf40f3c415af82513274ce341415f0555a","work":null,"resume":null,"time_limit":3600.0,"attached":false,"allowance":{"turns":45,"tokens":null,"cost":null,"until":null},"base_tree":"9cc43474933dfb24c0faea3e4e0f351e1d1248ae","session_cost":0,"occasion":"work","startup":120.0,"silence":600.0,"node":""}','You are a worker for one goal in a git repository. Midwatch runs you unattended, one turn at a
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

What a worker reports is only a claim. Midwatch runs the checks itself, on a fresh checkout of the work, which lands only if they pass. Run them before you finish:

    ! grep -s broken t?.txt

The checks must pass because the code is right. Each of these counts as weakening a check:

- deleting, skipping or deselecting a test, or marking it as expected to fail
- changing an expected value, an assertion, a fixture or a snapshot to fit wrong behaviour
- changing the runner''s settings, a Makefile or a script so that less is checked
- making the code recognise a test and treat it specially

Midwatch compares the tests that ran before and after a change, and runs the original tests against
the new code. Where a test is itself wrong, the worker changes it and says exactly why in its
summary, and the operator decides. Adding tests is welcome.

# Where you work

- Your worktree is the current directory. Stay inside it.
- Midwatch commits. Do not commit, stash, push or switch branch.
- Leave your changes in the files. All of them are kept, except in files that git ignores.
- The turn is stopped after 1h, and so is anything that you leave running.
- If you need ports, the ten from `$MIDWATCH_PORT` up are yours.

# How to end your turn

As your last step, write one JSON object to the file that the environment variable `MIDWATCH_RESULT` names, then exit with status 0.

    {"outcome": "done", "summary": "...", "next": "...", "commit_message": "..."}

| outcome | Choose it when | Then |
|---|---|---|
| done | The task is finished, and you expect the checks to pass | It is checked, and lands or comes back to you |
| progress | You made a step, and need another turn | It lands if it passes, and is kept either way |
| no_change | Nothing needed doing. Say why in `summary` | The task closes if the checks pass |
| repair | Something broke that must be mended first | Your next turn is about that |
| replan | The task as written is wrong. Say how in `summary` | Your supervisor decides |
| question | You need a decision that is not yours to make | The answer is in your next brief |
| wait | Something outside must happen first. Add `"wait_seconds"` | You are called again after that |

`summary` says what you did and found, and `next` what is left: your next turn may remember nothing
else. `commit_message` is a short imperative subject, a blank line, and why; it covers all your
work that has not landed yet.

With `question`, add `"question": {"text": "...", "choices": ["..."], "recommend": "..."}`. The
answer may take hours, so settle small matters yourself. Put `"wait_seconds"` in the question if
your recommendation should stand when nobody has answered by then.

',1.79835642561459374422e+09,0,'[]','started',267,'@HOME@/goals/g/worktrees/work-1','',1.79835642562213063235e+09,0,'[]',0,'{"input_tokens":null,"output_tokens":null,"cost_usd":null,"cached_tokens":null,"estimated":false}',NULL,'',NULL,NULL,NULL,'',NULL,'');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',22);
COMMIT;
