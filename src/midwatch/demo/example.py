"""Making the example repository."""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from midwatch.git.command import IDENTITY, Git

_OBJECTIVE = "Make the date parser accept ISO week dates such as 2026-W01-1"
_SCRIPTED = (
    "The agent in this demo is scripted: no model runs and nothing is billed. It will\n"
    "make a false claim and weaken a test, on purpose. All else is the real thing.\n"
)


class Example(NamedTuple):
    path: Path
    objective: str
    agent: str
    introduction: str


def create_example(agent: str | None) -> Example:
    path = Path(tempfile.mkdtemp(prefix="midwatch-demo-"))
    config = f"check = {_toml(check_command())}\n"
    if agent is None:
        command = [sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]
        config += f'\n[agents.scripted]\nkind = "command"\ncommand = {_toml(command)}\n'
    commit_project(path, config)
    introduction = f"Your real {agent} works on a small example, on your account.\n"
    return Example(path, _OBJECTIVE, agent or "scripted", introduction if agent else _SCRIPTED)


def check_command() -> str:
    return f"{shlex.quote(sys.executable)} -m unittest -q"


def commit_project(path: Path, config: str, edit: Callable[[str], str] = str) -> None:
    for template in Path(__file__).with_name("project").glob("*.txt"):
        (path / template.stem).write_text(edit(template.read_text()))
    (path / "midwatch.toml").write_text(config, encoding="utf-8")
    git = Git(path, env=IDENTITY)
    git.run("init", "-q", "-b", "main")
    git.run("config", "commit.gpgSign", "false")
    git.run("add", "-A")
    git.run("commit", "-q", "-m", "Parse calendar dates")


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
