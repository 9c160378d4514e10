"""A goal's past, made quickly: one real task's commits, rows and job folders, copied many times."""

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from product import Goal
from scratch import Scratch

_MODEL = 2  # the task that is copied, which unlike the first has a landing below it
_TASK, _TURN = f"g/t{_MODEL}", f"g/t{_MODEL}/1"
_ITS_CHECK = f"""SELECT "commit" FROM candidates WHERE task = '{_TASK}'"""
_ROWS = {
    "sessions": f"task = '{_TASK}'",
    "turns": f"id = '{_TURN}'",
    "deliveries": f"turn = '{_TURN}'",
    "charges": f"id = '{_TURN}'",
    "candidates": f"task = '{_TASK}'",
    "checks": f'"commit" IN ({_ITS_CHECK})',
    "events": f"subject IN ('{_TASK}', '{_TURN}')",
}
# The task's number, and whatever else is its alone: hashes, uuids and the ends of job keys.
_OWN = re.compile(
    rf"(?:(?<=\bt)|(?<=Task )){_MODEL}\b|(?<![\w.:])[0-9a-f]{{8,}}(?:-[0-9a-f]{{4,}})*\b"
)
_SETTLED = "state, session, turns, landings, note"


def fast_forward(goal: Goal, landed: int) -> None:
    """Bring a new goal to where it would be after so many tasks."""
    goal.land(_MODEL)
    scratch = goal.scratch
    objects = _commit(scratch, landed)
    with closing(sqlite3.connect(scratch.state / "store.db")) as db, db:
        model = {t: db.execute(f"SELECT * FROM {t} WHERE {w}").fetchall() for t, w in _ROWS.items()}
        model["events"] = [(None, *row[1:]) for row in model["events"]]
        settled = db.execute(f"SELECT {_SETTLED}, id FROM tasks WHERE id = ?", [_TASK]).fetchone()
        jobs = scratch.state / "goals/g/jobs"
        names = (model["checks"][0][0].removeprefix("g/"), next(jobs.glob(f"t{_MODEL}-*")).name)
        for number in range(_MODEL + 1, landed + 1):
            copy = _Copier(number, dict(zip(objects[_MODEL], objects[number], strict=True)))
            for table, rows in model.items():
                marks = ", ".join("?" * len(rows[0]))
                db.executemany(f"INSERT INTO {table} VALUES ({marks})", map(copy.row, rows))
            update = f"UPDATE tasks SET ({_SETTLED}) = (?, ?, ?, ?, ?) WHERE id = ?"
            db.execute(update, copy.row(settled))
            for name in names:
                (folder := jobs / copy.text(name)).mkdir()
                for file in filter(Path.is_file, (jobs / name).iterdir()):  # not the bell
                    (folder / file.name).write_text(copy.text(file.read_text()))
        head = scratch.git("rev-parse", "midwatch/g")
        db.execute("UPDATE goals SET head = ?1, turns = ?2, unmeasured = ?2", (head, landed))
    goal.landed = landed
    os.sync()  # or the first timed sync would pay for all of this


class _Copier:
    def __init__(self, number: int, objects: dict[str, str]) -> None:
        self._number = number
        self._known = objects | {old[:8]: new[:8] for old, new in objects.items()}
        self._known[str(_MODEL)] = str(number)

    def row(self, row: tuple) -> list[object]:
        return [self.text(value) if isinstance(value, str) else value for value in row]

    def text(self, text: str) -> str:
        return _OWN.sub(lambda found: self._known.get(found[0]) or self._fresh(found[0]), text)

    def _fresh(self, old: str) -> str:
        return hashlib.sha256(f"{self._number} {old}".encode()).hexdigest()[: len(old)]


def _commit(scratch: Scratch, landed: int) -> dict[int, list[str]]:
    """For each task: its base and that one's tree, its landing and its tree, and its capture."""
    loose = "fastimport.unpackLimit=1000000"  # as real landings leave them
    scratch.run("git", "-c", loose, "fast-import", "--quiet", input="".join(_stream(landed)))
    log = scratch.git("log", "--reverse", "--format=%H %T", "midwatch/g").splitlines()
    refs = scratch.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/midwatch/g")
    captures = dict(line.split() for line in refs.splitlines())
    return {
        n: [*log[n - 1].split(), *log[n].split(), captures[f"refs/midwatch/g/t{n}/1"]]
        for n in range(_MODEL, landed + 1)
    }


def _stream(landed: int) -> Iterator[str]:
    who = f"Benchmark <benchmark@example.com> {int(time.time())} +0000"
    for n in range(_MODEL + 1, landed + 1):
        parent = f":{n - 1}" if n > _MODEL + 1 else "refs/heads/midwatch/g^0"
        turn = f"g/t{n}/1"
        trailers = f"Midwatch-Task: g/t{n}\nMidwatch-Turn: {turn}"
        for ref, mark, message in (
            (f"refs/midwatch/{turn}", "", f"Capture of {turn}"),
            ("refs/heads/midwatch/g", f"mark :{n}\n", f"Task {n}\n\n{trailers}"),
        ):
            yield f"commit {ref}\n{mark}committer {who}\ndata <<END\n{message}\nEND\n"
            yield f"from {parent}\nM 100644 inline work.txt\ndata <<END\n{turn}\nEND\n\n"
