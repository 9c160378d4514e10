"""The controller's queries must not cost more as a goal grows. SQLite counts their steps."""

import json
import subprocess
import sys

import pytest

from support.project import Project
from support.team import checklist, team

pytestmark = pytest.mark.slow

COUNTING = """
import atexit, json, os, re, sys
from midwatch.cli.main import main
from midwatch.store.store import Store

costs, opened = {}, Store.__init__

def counted(self, db, *rest):
    opened(self, db, *rest)
    steps = [0]

    def begin(statement):
        nonlocal steps
        steps = [0]
        shape = re.sub(r"'[^']*[/-][^']*'|'[0-9a-f]{40,}'|\\b\\d[\\d.]*", "?", statement)
        if shape.startswith("SELECT") and " FROM events " not in shape:
            costs.setdefault(shape.partition(" FROM ")[2], []).append(steps)

    def step():
        steps[0] += 1

    db.set_trace_callback(begin)
    db.set_progress_handler(step, 1)

Store.__init__ = counted
atexit.register(lambda: json.dump(costs, open(os.environ["SCRATCH"] + "/costs", "w")))
main()
"""


def dearest(base, tools, tasks):
    """The most steps of each query that runs at least once for each task."""
    base.mkdir()
    project = Project(base, tools)
    try:
        team(project, {"leader/1": "result '{\"actions\": []}'"})
        options = ["--plan", "--review", "--max-tokens", "1000", *checklist(project, tasks)]
        argv = [sys.executable, "-c", COUNTING, *project.run_args(*options)]
        subprocess.run(argv, cwd=project.repo, env=project.env, check=True, capture_output=True)
        assert len(project.landed()) == tasks
    finally:
        project.close()
    costs = json.loads((project.scratch / "costs").read_text())
    return {shape: max(runs)[0] for shape, runs in costs.items() if len(runs) >= tasks}


def test_no_routine_query_grows_with_the_goal(tmp_path, tools):
    small, large = (dearest(tmp_path / str(tasks), tools, tasks) for tasks in (17, 47))
    assert len(small.keys() & large.keys()) > 40
    grown = {q: (small[q], steps) for q, steps in large.items() if steps > small.get(q, steps) + 80}
    assert grown == {}
