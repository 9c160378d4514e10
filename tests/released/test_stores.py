"""Every store in `stores/` was written by a release, and every later one must finish its goal."""

import hashlib
import json
from contextlib import closing
from pathlib import Path

import pytest

from midwatch.store import connection
from support.released import LEARNED, LIST, MESSAGE, restore
from support.team import OWN_FILE, brief, team

HERE = Path(__file__).parent
STORES = sorted((HERE / "stores").iterdir())
MIGRATIONS = Path(connection.__file__).with_name("migrations")
each_store = pytest.mark.parametrize("store", STORES, ids=lambda store: store.name)


@each_store
def test_a_goal_in_mid_flight_is_read_and_finished(project, store):
    restore(store, project)
    first = project.git("rev-parse", "midwatch/g")
    goal = project.status()
    states = {task["id"]: task["state"] for task in goal["tasks"]}
    assert [states[f"g/t{n}"] for n in (1, 2, 3, 4, 5)] == [
        *("done", "asking", "parked", "running", "ready")
    ]
    asked = {question["task"]: question["id"] for question in goal["questions"]}
    before = json.loads((store / "launches.json").read_text())
    for id in ("g", *states, *asked.values(), *before):
        assert id in project.midwatch("show", id).stdout
    assert "Working" in project.midwatch("logs", "g").stdout
    assert "+broken by g/t3/2" in project.midwatch("diff", "g/t3").stdout
    assert "Which colour?" in project.midwatch("report").stdout
    assert "$0.25" in project.midwatch("usage").stdout
    project.midwatch("verify")

    team(
        project, {"t3/?": "sed s/broken/begun/ t3.txt > mended; mv mended t3.txt", "t2/?": OWN_FILE}
    )
    project.midwatch("answer", asked["g/t2"], "blue")
    project.midwatch("answer", asked["g/t3"], "Mend it")
    project.midwatch("run")

    assert sorted(project.landed()) == [f"g/t{n}" for n in (1, 2, 3, 4, 5)]
    project.git("merge-base", "--is-ancestor", first, "midwatch/g")
    assert not set(project.launches) & set(before)
    assert project.on_branch("t2.txt").split() == ["g/t2/1", "g/t2/2"]
    assert project.on_branch("t3.txt").splitlines() == ["begun by g/t3/1", "begun by g/t3/2"]
    assert project.on_branch("t4.txt") == "g/t4/1"
    assert "blue" in brief(project, "t2/2")
    assert MESSAGE in brief(project, "t5/1")
    goal = project.status()
    assert (goal["state"], goal["usage"]["cost_usd"]) == ("done", 0.5)
    assert goal["usage"]["turns"] == len(before) + len(project.launches)
    assert project.json("verify")["problems"] == []


@pytest.mark.parametrize("store", sorted(HERE.glob("stores/*/more")), ids=lambda s: s.parent.name)
def test_a_goal_with_a_measure_and_a_standing_one_go_on(project, store):
    restore(store, project)
    tried = project.json("report", "g")["experiments"]
    assert [(each["kept"], each["after"]) for each in tried] == [(True, 80), (False, 140)]
    team(project, {"t3/1": "echo 40 > cost"})
    project.midwatch("run", "--goal", "g", "--max-turns", "5")
    assert project.landed() == ["g/t1", "g/t3"]
    assert LEARNED in brief(project, "t3/1") and "Dearer" in brief(project, "t3/1")

    project.write({"list.md": f"{LIST}- [ ] Three\n"})
    project.agent("touch three")
    project.midwatch("run", "--goal", "s", "--once")
    assert project.landed("s") == ["s/t2", "s/t3"]
    assert [task["dropped"] for task in project.status("s")["tasks"]] == [True, False, False]
    assert "house style" in project.brief(len(project.launches))
    assert project.json("verify")["problems"] == []


@each_store
def test_a_migrated_store_has_the_schema_of_a_fresh_one(project, store):
    def schema(path):
        with closing(connection.connect(path)) as db:
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
            rows = db.execute("SELECT name, sql FROM sqlite_master").fetchall()
            return dict(rows), db.execute("PRAGMA user_version").fetchone()

    restore(store, project)
    assert schema(project.home / "store.db") == schema(project.scratch / "fresh.db")


def test_released_migrations_never_change():
    released = dict(line.split()[::-1] for line in (HERE / "migrations.sha256").open())
    now = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(MIGRATIONS.glob("*.sql"))[: len(released)]
    }
    assert now == released, "Put the released file back, and add the next numbered one."
