"""What becomes of each kind of result, and of each way not to give one."""

import pytest

from support.project import wait_for
from support.team import says

EDIT = "echo $MIDWATCH_TURN >> work.txt"


def task(project, number=1):
    return project.status()["tasks"][number - 1]


def test_a_false_claim_is_refused_and_the_next_brief_has_all_that_an_agent_needs(project):
    check = "test ! -e bad || { echo FIRST; seq 200000; echo LAST; exit 1; }"
    project.write({"tasks.md": "- [ ] Lay the table\n- [ ] Serve soup\n- [ ] Wash up\n"})
    project.agent(
        f"{EDIT}; {says('done', commit_message='Put out plates')}",
        f"{EDIT}; touch bad; {says('done', summary='All fine ' + 'é' * 40_000, next='Add salt')}",
        "rm -f bad; " + EDIT,
    )
    project.run("Give a dinner", "--tasks", "tasks.md", check=check)
    assert project.landed() == ["g/t1", "g/t2", "g/t3"]
    brief = project.brief(3)
    wanted = ["Give a dinner", "Serve soup", check, "Put out plates", "All fine", "Add salt"]
    assert all(text in brief for text in [*wanted, "FIRST\n1\n", "200000\nLAST", "Wash up"])
    assert len(brief.encode()) < 32_000
    assert "g/t2/1" in project.on_branch("work.txt")


def test_the_agent_gets_its_brief_and_its_variables(project):
    project.agent(
        'cat > "$SCRATCH/stdin"; env > "$SCRATCH/env"; printf %s "$1" > "$SCRATCH/argument"; '
        f'cp "$2" "$SCRATCH/file"; {EDIT}'
    )
    config = (project.repo / "midwatch.toml").read_text()
    extra = '", "{brief}", "{brief_file}"]\nenv = { MINE = "yes" }\n'
    project.write({"midwatch.toml": config.replace('"]\n', extra)})
    project.midwatch("run", "Keep $(this) {brief_file} as text", "--goal", "g", "--no-check")
    for name in ("stdin", "argument", "file"):
        assert (project.scratch / name).read_text() == project.brief(1)
    env = dict(line.split("=", 1) for line in project.lines("env"))
    assert env["MIDWATCH_TASK_TITLE"] == "Keep $(this) {brief_file} as text"
    assert [env[f"MIDWATCH_{n}"] for n in ("GOAL", "TASK", "ROLE")] == ["g", "g/t1", "worker"]
    assert (env["MINE"], int(env["MIDWATCH_PORT"]) > 1024) == ("yes", True)
    assert not env["MIDWATCH_RESULT"].startswith(env["PWD"] + "/")
    assert project.json("show", "g/t1/1")["verdicts"][0]["ruling"] == "unchecked"


@pytest.mark.parametrize(
    ("ending", "named"),
    [
        ("result 'I am done, honestly'", "not JSON"),
        ("""result '{"outcome": "finished"}'""", "finished"),
        ("""result '{"summary": "x"}'""", "outcome"),
        ("""result '{"outcome": "question"}'""", "`question` needs"),
        ("""result '{"outcome": "wait", "wait_seconds": -1}'""", "positive"),
        ("""python -c 'print("[" * 100000)' > "$MIDWATCH_RESULT" """, "not JSON"),
        ('mkfifo "$MIDWATCH_RESULT"', "plain file"),
        ("echo boom; exit 7", "exited 7.\nboom"),
        (f"{says('done')}; exit 1", "exited 1"),
        ("kill -9 $$", "killed by signal 9"),
    ],
)
def test_without_a_valid_result_the_work_is_kept_and_the_fault_named(project, ending, named):
    project.agent(f"echo kept > work.txt; {ending}", "true")
    project.run()
    assert named in project.brief(2)
    assert project.on_branch("work.txt") == "kept"


def test_done_without_a_change_finishes_nothing_and_parks_after_three_turns(project):
    project.write({"tasks.md": "- [ ] Idle\n- [ ] Busy\n"})
    project.agent(f"[ $MIDWATCH_TASK = g/t1 ] || {EDIT}; {says('done', summary='All complete')}")
    project.run("--tasks", "tasks.md", code=3)
    project.run("--tasks", "tasks.md", code=3)
    assert project.launches == ["g/t1/1", "g/t1/2", "g/t1/3", "g/t2/1"]
    goal = project.status()
    assert [t["state"] for t in goal["tasks"]] == ["parked", "done"]
    assert len(goal["questions"]) == 1
    project.agent(EDIT)
    project.midwatch("answer", "g/q1", "Try", "the", "kitchen")
    project.midwatch("run")
    assert "Try the kitchen" in project.brief(5)


def test_no_change_needs_a_reason_a_clean_tree_and_passing_checks(project):
    fine = says("no_change", summary="It works already")
    project.agent(says("no_change"), f"touch junk; {fine}", f"rm junk; {fine}", fine)
    check = 'test "$(wc -l < "$SCRATCH/launches")" -ne 3'
    project.run("--max-turns", "3", check=f'touch "$SCRATCH/launches"; {check}; exit 1', code=4)
    assert "says why" in project.brief(2)
    assert "has changes" in project.brief(3)
    assert task(project)["state"] != "done"
    assert "It works already" in project.run("--max-turns", "4").stdout
    assert (task(project)["state"], project.landed()) == ("done", [])


def test_progress_lands_when_it_passes_and_is_kept_when_it_does_not(project):
    project.agent(
        f"touch one; {says('progress')}",
        f"touch bad two; {says('progress')}",
        f"rm bad; {says('progress')}",
        says("done"),
        config="[limits]\nattempts = 1",
    )
    project.run(check="test ! -e bad")
    assert project.landed() == ["g/t1", "g/t1"]
    assert project.git("ls-tree", "--name-only", "midwatch/g").split() == [
        "README.md",
        "one",
        "two",
    ]


@pytest.mark.parametrize(
    ("ending", "limit", "why"),
    [
        ("touch bad", "attempts = 2", "2 turns in a row refused"),
        (says("repair", summary="The build broke"), "attempts = 2", "The build broke"),
        (f"touch bad; {says('progress')}", "task_turns = 2", "2 turns without a landing"),
    ],
)
def test_limits_park_a_task(project, ending, limit, why):
    project.agent(f"{EDIT}; {ending}", config=f"[limits]\n{limit}")
    project.run(check="test ! -e bad", code=3)
    assert len(project.launches) == 2
    assert why in project.status()["questions"][0]["text"]


def test_retry_checks_the_last_candidate_again_before_it_spends_a_turn(project):
    project.agent(EDIT, config="[limits]\nattempts = 1")
    check = 'test ! -e work.txt || test -e "$SCRATCH/fixed"'
    project.run(check=check, code=3)
    project.signal("fixed")
    project.midwatch("retry", "g/t1")
    project.run(check=check)
    assert (project.launches, project.landed()) == (["g/t1/1"], ["g/t1"])
    assert project.status()["questions"][0]["state"] == "withdrawn"
    project.midwatch("verify")


def test_a_question_blocks_only_its_task_and_an_answer_resumes_it(project):
    asked = {"text": "Which colour?", "choices": ["red", "blue"]}
    project.write({"tasks.md": "- [ ] Paint\n- [ ] Sweep\n"})
    project.agent(f"touch primer; {says('question', question=asked)}", EDIT)
    process = project.start(*project.run_args("--tasks", "tasks.md", "--wait"))
    wait_for(lambda: "landed" in process.logs[0].read_text())
    assert project.status()["questions"][0]["choices"] == ["red", "blue"]
    project.midwatch("answer", "g/q1", "BLUE")
    project.finish(process)
    assert project.launches == ["g/t1/1", "g/t2/1", "g/t1/2"]
    assert "the answer is: blue" in project.brief(3)
    assert "primer" not in project.git("ls-tree", "--name-only", "midwatch/g^")
    assert project.on_branch("primer") == ""
    assert "already answered" in project.midwatch("answer", "g/q1", "red", code=2).stderr


def test_a_recommendation_stands_when_its_deadline_passes(project):
    asked = {"text": "Which?", "recommend": "red", "wait_seconds": 0.1}
    project.agent(says("question", question=asked), EDIT)
    project.run()
    assert "Nobody answered in time, so the answer is: red" in project.brief(2)


def test_replan_asks_and_wait_launches_nothing(project):
    project.agent(says("replan", summary="No such API"), says("wait", wait_seconds=3600))
    project.run(code=3)
    assert "No such API" in project.status()["questions"][0]["text"]
    project.midwatch("answer", "q1", "Use the other one")
    for _ in range(2):
        project.run("--once")
    assert (len(project.launches), task(project)["state"]) == (2, "sleeping")


def test_a_stored_turn_is_not_changed_by_later_edits(project):
    project.agent(f'{EDIT}; cat > "$SCRATCH/heard"', config='[limits]\nturn_time = "7m"')
    project.run(check="echo first", env={"MIDWATCH_CRASH_AT": "after:store_turn"}, code=-9)
    assert project.launches == []
    project.write({"midwatch.toml": '[agents.other]\ncommand = ["false"]\n'})
    project.run(check="echo second")
    assert project.launches == ["g/t1/1"]
    assert all(text in project.brief(1) for text in ("7m", "echo first"))


def test_an_agent_that_reports_and_lingers_keeps_its_result(project):
    project.agent(f"{EDIT}; {says('done')}; sleep 600", config='[limits]\ngrace = "0.2s"')
    project.run()
    assert project.json("show", "g/t1/1")["exit"]["kind"] == "expected"
    assert project.landed() == ["g/t1"]


def test_any_output_costs_bounded_memory_and_disk(project):
    project.agent(
        "head -c 100000000 /dev/zero | tr '\\0' x; echo; head -c 3000000 /dev/urandom; echo; "
        f'seq 100000; echo THE END; grep VmHWM /proc/$PPID/status > "$SCRATCH/peak"; {EDIT}'
    )
    project.run()
    assert int(project.lines("peak")[0].split()[1]) < 80_000  # kB, less than the one line
    assert sum(f.stat().st_size for f in project.home.rglob("*") if f.is_file()) < 10_000_000
    assert "THE END" in project.midwatch("logs", "g/t1/1").stdout


def test_every_turn_is_charged_and_unknown_is_not_zero(project):
    absurd = {"input_tokens": -5, "output_tokens": "many", "cost_usd": 1e99}
    project.agent(
        f"{EDIT}; {says('progress', usage=absurd)}",
        f"{says('done', usage={'input_tokens': 7, 'output_tokens': 2})}; exit 1",
        EDIT,
    )
    project.run("--once")
    usage = project.status()["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["cost_usd"]) == (1, None, None)
    project.run()
    usage = project.status()["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["cost_usd"]) == (3, 7, None)
    assert usage["unmeasured_turns"] == 2


def test_an_agent_that_cannot_start_asks_once_and_is_not_charged(project):
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    project.agent(EDIT)
    (project.scratch / "agent").write_text("#!/no/such/interpreter\n")
    project.run("--tasks", "tasks.md", code=3)
    goal = project.status()
    assert ["cannot start" in q["text"] for q in goal["questions"]] == [True]
    assert goal["usage"]["turns"] == 0
    project.agent(EDIT)
    project.midwatch("run")
    assert project.launches == ["g/t1/2", "g/t2/1"]


def test_a_message_whose_arrival_is_unknown_is_told_again_with_a_warning(project):
    project.agent(says("question", question={"text": "Which?"}), f"{EDIT}; exit 1", EDIT)
    project.run(code=3)
    project.midwatch("answer", "g/q1", "teal")
    project.run()
    assert project.json("show", "g/t1/2")["deliveries"][0]["state"] == "unknown"
    assert "teal" in project.brief(3).partition("# New messages")[2]
    assert "may or may not have reached you" in project.brief(3)
