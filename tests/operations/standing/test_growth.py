"""A standing goal's past costs nothing in a round or in `status`. Counted, and never timed."""

import os
import signal

import pytest
from msgspec.structs import replace

from midwatch.core.records import Dependency, Question, Topic
from midwatch.core.states import QuestionState
from midwatch.operations.context import Context
from midwatch.operations.reading.status import status
from midwatch.operations.upkeep.tidying import STANDING_JOBS
from midwatch.store.connection import connect
from midwatch.store.store import Store
from midwatch.system.crash import Step
from midwatch.system.home import Home
from support.project import need, wait_for


def test_an_empty_round_leaves_no_row_and_no_byte(project, standing):
    def footprint():
        tables = standing.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
        rows = {name: standing.sql(f"SELECT count(*) FROM {name}") for (name,) in tables}
        files = {path: path.lstat().st_size for path in (project.home / "goals").rglob("*")}
        return rows, files, process.logs[0].read_text()

    process = project.start(*standing.listing("0.01s"))
    standing.await_rounds()
    wait_for(lambda: standing.sql("SELECT 1 FROM goals WHERE idle_at = head"))
    standing.await_rounds(10)
    before = footprint()
    standing.await_rounds(30)
    assert footprint() == before


def copy_round(project, numbers):
    with project.store() as store, store.transaction(Step.OPERATE):
        task, landed = store.tasks.get("g/t1"), store.candidates.get("g/t1/c1")
        for n in numbers:
            id = f"g/t{n}"
            store.tasks.insert(replace(task, id=id, number=n, source=None))
            store.dependencies.insert(Dependency(id=id, goal="g", task=id, after=task.id))
            store.candidates.insert(replace(landed, id=id, task=id, turn=None, flagged=n == 2))
            known = {"id": f"g/q{n}", "goal": "g", "task": None, "key": id, "created_at": 0}
            over = QuestionState.WITHDRAWN
            store.questions.insert(Question(**known, topic=Topic.NOTICE, text="", state=over))


def steps_of_status(project):
    """Of SQLite's virtual machine."""
    home, steps = Home(project.home), []
    db = connect(home.store)
    db.set_progress_handler(lambda: steps.append(1), 1)
    status(Context(home, Store(db), project.repo))
    db.close()
    return len(steps)


def test_status_neither_lists_nor_reads_the_past(project, standing):
    project.midwatch(*standing.repeating(), "--once")
    copy_round(project, range(2, 31))
    early = steps_of_status(project)
    copy_round(project, range(31, 1001))
    assert steps_of_status(project) <= early + 50
    goal = project.status()
    assert [task["id"] for task in goal["tasks"]] == [f"g/t{n}" for n in (2, *range(981, 1001))]
    assert (goal["earlier_tasks"], len(goal["questions"])) == (979, 20)
    assert "after 979 earlier" in project.midwatch("status").stdout
    assert len(project.json("show", "g")["tasks"]) == 1000


@pytest.mark.parametrize("side", ["before", "after"])
def test_old_logs_and_test_results_go_and_the_guard_still_sees(project, standing, side):
    def with_results():
        return standing.sql("""SELECT count(*) FROM checks WHERE instr(run, '"tests":{')""")[0][0]

    project.commit({"test_it.py": "def test_one(): pass\ndef test_two(): pass\n"})
    check = f"{need('pytest')} -q"
    project.midwatch(*project.run_args("--every=1h", "--guard=hold", "--once", check=check))
    jobs = project.home / "goals/g/jobs"
    with project.store() as store, store.transaction(Step.OPERATE):
        real = store.checks.all()[-1]
        for n in range(STANDING_JOBS + 50):
            store.checks.insert(replace(real, id=f"g/old-{n}", fingerprint=str(n)))
            (jobs / f"old-{n}").mkdir()
            (journal := jobs / f"old-{n}/journal.jsonl").touch()
            os.utime(journal, (journal.stat().st_mtime - 60,) * 2)
    project.agent("echo 'def test_one(): pass' > test_it.py")
    standing.round(env={"MIDWATCH_CRASH_AT": f"{side}:trim"}, code=-signal.SIGKILL)
    project.midwatch("run", "--once")
    assert "test_two" in project.json("show", "g/t2")["feedback"]
    assert project.landed() == ["g/t1"]
    assert with_results() < 10
    assert len(list(jobs.iterdir())) < STANDING_JOBS + 10
    assert list(jobs.glob("t1-1-*"))
    project.midwatch("verify")
