"""The scripted team at work, for as long as someone watches."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from midwatch.core.settings import Flags
from midwatch.demo.example import check_command, commit_project
from midwatch.errors import MidwatchError
from midwatch.operations.context import open_context
from midwatch.operations.starting import background, start

_OBJECTIVE = "Teach the date parser ISO 8601 (a scripted demo: tokens and cost are made up)"
_WEEK_TEST = 'week_date(self):\n        self.assertEqual(parse("2026-W01-1"), date(2025, 12, 29))'
_YEAR_TEST = 'short_year(self):\n        self.assertEqual(parse("26-03-14"), date(26, 3, 14))'
_QUOTAS = {"leader": 20, "worker": 60, "reviewer": 40}


@contextmanager
def stage(pace: float) -> Iterator[Path]:
    """The example repository, with a home of its own, so that made-up usage is in no real total.

    Every controller in that home is the demo's, and is stopped on leaving.
    """
    folder = Path(tempfile.mkdtemp(prefix="midwatch-demo-")).resolve()
    os.environ["MIDWATCH_HOME"] = str(folder / "home")
    (repository := folder / "dates").mkdir()
    commit_project(repository, _config(pace), lambda text: text.replace(_WEEK_TEST, _YEAR_TEST))
    with open_context(repository, create=True) as context:
        try:
            yield repository
        finally:
            background.stop_controllers(context)


def begin(repository: Path) -> None:
    flags = Flags(plan=True, review=True, workers=3)
    with open_context(repository) as context:
        change = background.launch(context, start.Request(_OBJECTIVE, "demo", flags=flags))
    if not change.controller:
        raise MidwatchError(change.message)


def _config(pace: float) -> str:
    """It leaves nothing that matters to the user's own configuration."""
    script = str(Path(__file__).with_name("scripted_team.py"))
    agent = {"kind": "command", "command": [sys.executable, "-P", script, str(pace)]}
    agents = {
        f"scripted-{role}": agent | {"quota": {"turns": turns, "window": "5h"}}
        for role, turns in _QUOTAS.items()
    }
    roles = {role: f"scripted-{role}" for role in _QUOTAS}
    return tomli_w.dumps(
        {"check": check_command(), "guard": "hold", "notify": [], "roles": roles, "agents": agents}
    )
