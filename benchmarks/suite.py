"""A task that changes source and adds tests, beside one run of the project's suite."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from product import Goal, latest, query
from scratch import Scratch, expect
from table import Row, by_turns

ROUNDS = 3
PYTEST = [sys.executable, "-m", "pytest", "-q"]
_ENV = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"  # those of Midwatch's own tests
# In each of its modules it adds a function, and to that module's tests an import and a test.
_AGENT = """name=new_${{MIDWATCH_TASK##*/}}
for n in $(seq {modules}); do
    printf '\\n\\ndef %s(a):\\n    return a * 2\\n' $name >> part_$n.py
    file=tests/test_part_$n.py
    sed "s/^from part_$n import .*/&, $name/" $file > .edited; mv .edited $file
    printf '\\n\\ndef test_%s():\\n    assert %s(2) == 4\\n' $name $name >> $file
done
"""


def rows(base: Path, full: bool) -> Iterator[Row]:
    goal = _goal(Scratch(base), files=10, tests=20, pause=0.018, changed=1)
    ours, suite = by_turns(ROUNDS, lambda: _task(goal), lambda: _suite(goal))
    yield Row("A task that adds a test", "ms", ours, "its suite", suite, most_times=1.3)

    goal = _goal(Scratch(base), files=200, tests=100, pause=0, changed=10)
    ours, suite = by_turns(ROUNDS, lambda: _task(goal) - _checking(goal), lambda: _suite(goal))
    measure = "A task's time outside its check, 20 files and 20,000 tests"
    yield Row(measure, "ms", ours, "its suite", suite, most_times=0.1)


def _goal(scratch: Scratch, *, files: int, tests: int, pause: float, changed: int) -> Goal:
    (scratch.repo / "tests").mkdir()
    (scratch.repo / ".gitignore").write_text("__pycache__/\n.pytest_cache/\n")
    wait = f"    time.sleep({pause})\n" if pause else ""
    cases = (
        f"\n\ndef test_{n}():\n{wait}    assert add({n}, 1) == {n + 1}\n" for n in range(tests)
    )
    body = "".join(cases)
    for n in range(1, files + 1):
        (scratch.repo / f"part_{n}.py").write_text("def add(a, b):\n    return a + b\n")
        imports = f"import time\n\nfrom part_{n} import add\n"
        (scratch.repo / f"tests/test_part_{n}.py").write_text(imports + body)
    scratch.git("add", "-A")
    scratch.git("commit", "-q", "-m", "Add the suite")
    scratch.git("clone", "-q", ".", "../clone")
    agent = ["/bin/sh", "-c", _AGENT.format(modules=changed)]
    return Goal(scratch, ROUNDS, agent=agent, check=" ".join([_ENV, *PYTEST]))


def _task(goal: Goal) -> float:
    """From the storing of its turn to its landing."""
    goal.land(1)
    began, landed = (latest(goal.scratch, kind) for kind in ("turn", "landed"))
    expect(not query(goal.scratch, "SELECT 1 FROM questions"), "The guard held a change")
    return landed - began


def _checking(goal: Goal) -> float:
    """The last task's first check, which is the run of the suite that it cannot do without."""
    tree = goal.scratch.git("rev-parse", "midwatch/g^{tree}")
    [run] = query(goal.scratch, "SELECT run FROM checks WHERE tree = ?", tree)
    return json.loads(run)["commands"][0]["seconds"]


def _suite(goal: Goal) -> float:
    """As in a fresh clone, with nothing compiled."""
    clone = goal.scratch.base / "clone"
    goal.scratch.git("clean", "-fdxq", cwd=clone)
    return goal.scratch.timed("env", _ENV, *PYTEST, cwd=clone)
