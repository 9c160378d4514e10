import json
import sqlite3
from contextlib import closing

import pytest

from support.project import wait_for


class Standing:
    """The goal `g`, and a command whose output the test sets. It counts its own runs."""

    COMMAND = 'echo >> "$SCRATCH/runs"; . "$SCRATCH/command"'

    def __init__(self, project):
        self.project = project
        project.agent('echo "$MIDWATCH_TURN" >> work.txt')
        self.lists()

    def does(self, script):
        (partial := self.project.scratch / "command.new").write_text(script + "\n")
        partial.replace(self.project.scratch / "command")

    def lists(self, *numbers, bodies=None):
        bodies = bodies or {}
        issues = [{"number": n, "title": f"Issue {n}", "body": bodies.get(n, "")} for n in numbers]
        self.does(f"cat <<'END'\n{json.dumps(issues)}\nEND")

    def listing(self, every="1h"):
        return ["run", "--tasks-from", self.COMMAND, "--every", every, "--goal=g", "--check=true"]

    def repeating(self, every="1h", *, when=False):
        return self.project.run_args("--every", every, *(["--when", self.COMMAND] if when else []))

    @property
    def runs(self):
        return len(self.project.lines("runs"))

    def await_rounds(self, number=3):
        """So that at least one has both begun and ended."""
        wanted = self.runs + number
        wait_for(lambda: self.runs >= wanted, "more rounds")

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.project.home / "store.db")) as db, db:
            return db.execute(statement, values).fetchall()

    def hours_pass(self, hours=1):
        self.sql("UPDATE goals SET round_at = round_at - ?", hours * 3600)

    def round(self, **options):
        """As cron would run it an hour later."""
        self.hours_pass()
        return self.project.midwatch("run", "--once", **options)

    def states(self):
        return [task["state"] for task in self.project.status()["tasks"]]


@pytest.fixture
def standing(project):
    return Standing(project)
