"""Answering in the live view, on a pseudo-terminal that is the run's own."""

import fcntl
import os
import pty
import re
import shlex
import signal
import subprocess
import termios

import pytest
from views.test_live_view import SEQUENCE, Terminal

from support.project import wait_for
from support.team import acts, add, checklist, says, team

pytestmark = pytest.mark.slow

ASK = {"text": "Which?", "choices": ["CSV", "TSV"], "recommend": "TSV", "wait_seconds": 3600}
ASKS = says("question", question=ASK)


class Seat(Terminal):
    """A command with a controlling terminal, at which keys can be pressed."""

    def __init__(self, project, *argv, rows=24):
        self.raw = b""
        self._fd, self._theirs = pty.openpty()
        termios.tcsetwinsize(self._theirs, (rows, 80))
        self.found = self.modes()
        self.process = subprocess.Popen(
            argv,
            cwd=project.repo,
            env=project.env | {"TERM": "xterm", "PS1": "ready> "},
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def modes(self):
        return termios.tcgetattr(self._fd)

    def press(self, keys, then=""):
        self.read()
        self.raw = b""
        os.write(self._fd, keys.encode())
        self.expect(then)

    def until(self, condition):
        return wait_for(lambda: (self.read(), condition())[1])

    def leave(self, code=0):
        self.until(lambda: self.process.poll() is not None)
        assert (self.process.returncode, self.modes()) == (code, self.found), self.read()
        os.close(self._theirs)
        self.hang_up()


def answers(project):
    return [question["answer"] for question in project.status()["questions"]]


def test_a_digit_picks_a_choice_and_enter_takes_free_text(project):
    team(project, {"t[12]/1": ASKS})
    seat = Seat(project, "midwatch", *project.run_args(*checklist(project, 2)))
    seat.expect(r"recommended: TSV, taken at .* if unanswered[\s\S]*1 of 2")
    seat.press("\t", "2 of 2")
    seat.press("\x1b[A", "1 of 2")
    seat.press("\x1b[B", "2 of 2")
    seat.press("\r", "answer: █")
    seat.press("2 [b]é[/] filez\x7fs\r", "q2 +answered")
    assert answers(project) == [None, "2 [b]é[/] files"]
    seat.press("1")
    seat.leave()
    assert answers(project)[0] == "CSV"


def test_no_stray_key_approves_a_held_change(project):
    team(project, {"leader/1": acts(add("a", scope=["docs/"])), "t1/*": "touch outside"})
    seat = Seat(project, "midwatch", *project.run_args("--plan"))
    seat.expect("1 approve")
    seat.press("1", 'Enter answers "approve"')
    seat.press("x", "1-2 choose")
    seat.press("ls -1\r", "1-2 choose")
    seat.press("\r", "reject, because")
    seat.press("approve\r", "q2 .*[\\s\\S]*1-2 choose")
    assert (answers(project), project.landed()) == (["reject: approve", None], [])
    seat.press("1", 'Enter answers "approve"')
    assert answers(project)[1] is None
    seat.press("\r")
    seat.leave()
    assert project.landed() == ["g/t1"]


def test_a_line_begun_for_one_question_never_answers_the_next(project):
    team(project, {"t[12]/1": ASKS})
    seat = Seat(project, "midwatch", *project.run_args(*checklist(project, 2)))
    seat.expect("1 of 2")
    seat.press("\r", "answer: █")
    project.midwatch("answer", "q1", "CSV")
    seat.expect("This question has closed")
    seat.press("2\r", "already answered")
    assert answers(project) == ["CSV", None]
    seat.press("\x03")
    seat.leave(130)


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGTERM, 143), (signal.SIGHUP, -1), (signal.SIGQUIT, -3)]
)
def test_the_terminal_is_left_as_it_was_found(project, number, code):
    team(project, {"t1/1": ASKS})
    seat = Seat(project, "midwatch", *project.run_args())
    seat.expect("1-2 choose")
    assert seat.modes() != seat.found
    seat.process.send_signal(number)
    seat.leave(code)


def test_a_run_in_the_background_reads_nothing(project):
    team(project, {"t1/1": ASKS})
    seat = Seat(project, "/bin/sh", "-i")
    seat.expect("ready> ")
    seat.press(f"midwatch {shlex.join(project.run_args())}\r", "1-2 choose")
    seat.press("\x1a", "ready> ")
    seat.press("bg\r", "another terminal")
    seat.press("1\r", "not found")
    assert answers(project) == [None]
    seat.press("fg\r", "1-2 choose")
    seat.press("2", "g is done[\\s\\S]*ready> ")
    seat.press("exit\r")
    seat.leave()
    assert answers(project) == ["TSV"]


def test_nothing_is_read_from_a_stdin_that_is_no_terminal(project):
    team(project, {"t1/1": ASKS})
    command = f"echo 1 | {{ midwatch {shlex.join(project.run_args('--wait'))}; echo left $(cat); }}"
    seat = Seat(project, "/bin/sh", "-c", command)
    seat.expect("another terminal")
    assert seat.modes() == seat.found
    project.midwatch("answer", "q1", "TSV")
    seat.expect("left 1")
    seat.leave()


def test_sixteen_workers_leave_room_for_a_question(project):
    team(project, {"t1/1": ASKS, "*": "await never"})
    seat = Seat(project, "midwatch", *project.run_args(*checklist(project, 17), "--workers", "16"))
    seat.expect("t17/1 +scripted starts")
    seat.press("x", r"and \d+ more[\s\S]*1-2 choose")
    frames = [
        SEQUENCE.sub("", frame) for frame in seat.raw.decode(errors="ignore").split("\x1b[2K")
    ]
    frame = next(text for text in frames if "1-2 choose" in text).splitlines()
    assert len(frame) <= 24
    assert max(map(len, frame)) <= 80
    shown = sum(bool(re.match(r"  t\d+/1 ", row)) for row in frame)
    assert shown >= 8
    assert any(f"and {16 - shown} more" in row for row in frame)
    seat.press("\x03")
    seat.leave(130)


def test_a_draft_that_waits_at_a_terminal_shows_its_plan(project):
    team(project, {"leader/1": acts(add("a", check="make lint"))})
    seat = Seat(project, "midwatch", *project.run_args("--draft"))
    seat.expect(r"Do a\s+check  make lint[\s\S]*midwatch start g")
    seat.press("\x03")
    seat.leave(130)
