"""What a run shows as it goes: at a terminal, in a pipe, and once nobody is reading."""

import json
import os
import pty
import re
import select
import subprocess
import termios
from contextlib import suppress

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

STYLE = re.compile(r"\x1b\[[0-9;]*m")
SEQUENCE = re.compile(r"\x1b\[[0-?]*[@-~]")


class Terminal:
    """Midwatch with its output on a pseudo-terminal of 80 columns."""

    def __init__(self, project, *args, env=None):
        self.raw = b""
        self._fd, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.process = subprocess.Popen(
            ["midwatch", *args],
            cwd=project.repo,
            env=project.env | {"TERM": "xterm"} | (env or {}),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def read(self):
        with suppress(OSError):  # the other end has closed
            while select.select([self._fd], [], [], 0)[0] and (data := os.read(self._fd, 65536)):
                self.raw += data
        return SEQUENCE.sub("", self.raw.decode(errors="replace"))

    def expect(self, pattern):
        wait_for(lambda: re.search(pattern, self.read()), pattern)

    def finish(self):
        wait_for(lambda: (self.read(), self.process.poll())[1] is not None, "the exit")
        text = self.read()
        self.hang_up()
        assert self.process.returncode == 0, text
        return text

    def hang_up(self):
        os.close(self._fd)


def test_a_terminal_shows_what_is_happening_now(project):
    project.agent(r"printf 'reading [red]it[/] \033]0;x\007:smile:\n'; await go; touch work")
    check = 'test ! -e work || until [ -e "$SCRATCH/checked" ]; do sleep 0.02; done'
    terminal = Terminal(project, *project.run_args(check=check))
    terminal.expect(r"─{8,}  0 of 1 task done")
    terminal.expect(r"t1/1 +scripted +\d+s  reading \[red\]it\[/\] :smile:")
    terminal.expect("1 of 50 turns, tokens and cost unknown")
    project.signal("go")
    terminal.expect(r"t1 +check +\d+s  test ! -e work.*…")
    project.signal("checked")
    assert "midwatch merge g" in terminal.finish()
    assert b"\x1b]" not in terminal.raw
    assert STYLE.search(terminal.raw.decode())


def test_a_waiting_run_shows_how_to_answer_and_then_goes_on(project):
    asked = {"outcome": "question", "question": {"text": "Tabs?", "choices": ["yes", "no"]}}
    project.agent(f"result '{json.dumps(asked)}'", "touch work")
    terminal = Terminal(project, *project.run_args("--wait"), env={"NO_COLOR": "1"})
    terminal.expect("midwatch answer g/q1 yes")
    project.midwatch("answer", "g/q1", "yes")
    assert "g is done" in terminal.finish()
    assert not STYLE.search(terminal.raw.decode())


def test_views_fit_a_terminal_without_losing_words(project):
    project.agent("touch work")
    project.midwatch("run", "word " * 30 + "last", "--goal", "g", "--check", "true")
    text = Terminal(project, "show", "g/t1").finish()
    assert max(map(len, text.splitlines())) <= 80
    assert "last" in text


def test_a_run_outlives_its_terminal(project):
    project.agent("echo busy; await go; touch work")
    terminal = Terminal(project, *project.run_args())
    terminal.expect("busy")
    terminal.hang_up()
    project.signal("go")
    assert terminal.process.wait(timeout=90) == 0
    assert project.landed() == ["g/t1"]


def test_a_run_outlives_its_pipe(project):
    project.agent("await go; touch work")
    argv = ["midwatch", *project.run_args()]
    with subprocess.Popen(argv, cwd=project.repo, env=project.env, stdout=subprocess.PIPE) as run:
        assert any(b"g/t1/1" in line for line in run.stdout)  # flushed while the turn runs
        run.stdout.close()
        project.signal("go")
        assert run.wait(timeout=90) == 0
    assert project.landed() == ["g/t1"]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_pipe_gets_every_event_once_with_its_time(project, as_json):
    project.agent("touch work")
    done = project.run(*["--json"] * as_json)
    progress = done.stderr if as_json else done.stdout
    printed = re.findall(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d  (\S+) +(.*)$", progress, re.MULTILINE)
    events = project.json("show", "g")["events"]
    since = next(number for number, event in enumerate(events) if event["kind"] == "turn")
    expected = [(event["subject"], event["text"]) for event in events]
    assert printed in (expected, expected[since:])
    assert "\x1b" not in progress
    if as_json:
        json.loads(done.stdout)
