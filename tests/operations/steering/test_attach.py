"""Taking a task over. An agent without an interface of its own gets a shell."""

import os
import pty
import signal
import subprocess
import termios
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for
from support.team import OWN_FILE, brief, says, team

pytestmark = pytest.mark.slow

STEP = f"{OWN_FILE}; {says('progress')}"
ENDLESS = f'{OWN_FILE}; echo $$ > "$SCRATCH/pid"; signal working; await never'
CHECK = "! test -e broken"


class Attached:
    """`midwatch attach` with a pseudo-terminal as its controlling terminal."""

    def __init__(self, project, **env):
        self._project, self._text = project, b""
        self.master, slave = pty.openpty()
        os.set_blocking(self.master, False)
        login = "import os; os.login_tty(0); os.execvp('midwatch', ['midwatch', 'attach', 'g/t1'])"
        self.process = subprocess.Popen(
            ["python", "-c", login], cwd=project.repo, env=project.env | env, stdin=slave
        )
        os.close(slave)

    @property
    def text(self):
        with suppress(OSError):
            self._text += os.read(self.master, 1 << 16)
        return self._text.decode(errors="replace")

    def do(self, command):
        """Run a command in the shell, and wait for it."""
        done = self._project.scratch / "typed"
        os.write(self.master, f'{command}\n: > "$SCRATCH/typed"\n'.encode())
        wait_for(lambda: self._has_ended() or done.exists(), command)
        assert done.exists(), self.text
        done.unlink()
        return self

    def leave(self):
        os.write(self.master, b"exit\n")
        return self.ends(0)

    def ends(self, code):
        wait_for(self._has_ended, "the end of attach")
        assert self.process.returncode == code, self.text
        return self.text

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def _has_ended(self):
        return self.text is not None and self.process.poll() is not None  # reading unblocks it


@pytest.fixture
def attach(project):
    made = []

    def attach(**env):
        made.append(Attached(project, **env))
        return made[-1]

    yield attach
    for terminal in made:
        terminal.hang_up()
        terminal.process.kill()
        terminal.process.wait()


@pytest.fixture
def resting(project):
    """A task between two turns, and no controller."""
    team(project, {"t1/1": STEP})
    project.run("--once", check=CHECK)


def working(project):
    team(project, {"t1/1": ENDLESS})
    controller = project.start(*project.run_args(check=CHECK))
    project.await_signal("working")
    return controller


def owner(project, turn):
    with project.store() as store:
        session = store.sessions.get(store.turns.get(turn).fence.session)
        return session.attached, session.epoch


def in_turns(project):
    return [p for p in project.processes() if is_in_turn(p)]


def is_in_turn(process):
    with suppress(psutil.Error, OSError):
        return "MIDWATCH_TURN" in process.environ()


@pytest.mark.parametrize("controlled", [True, False], ids=["controller", "none"])
def test_the_running_turn_stops_first_and_messages_wait(project, attach, controlled):
    controller = working(project)
    if not controlled:
        controller.kill()
        controller.wait()
    terminal = attach().do('kill -0 "$(cat "$SCRATCH/pid")" || cp t1.txt hand.txt')
    assert "Waiting for the turn" in terminal.text
    assert owner(project, "g/t1/2") == (True, 2)
    for option in ("--now", "--interrupt"):
        assert "holds the session" in project.midwatch("tell", "g/t1", option[2:], option).stdout
    assert "another terminal" in attach().ends(2)
    assert project.launches == ["g/t1/1"]
    said = terminal.do("echo still here >> hand.txt").leave()
    if not controlled:
        assert "back: landed" in said
        controller = project.start("run")
    project.finish(controller)
    assert project.on_branch("hand.txt").splitlines() == ["g/t1/1", "still here"]
    assert project.launches == ["g/t1/1", "g/t1/3"]
    told = brief(project, "t1/3").partition("# New messages")[2]
    assert "says: now" in told and "says: interrupt" in told
    assert owner(project, "g/t1/2") == (False, 3)
    assert project.status()["usage"]["turns"] == 2
    project.midwatch("verify")


def test_the_operators_change_must_pass_the_checks(project, attach, resting):
    assert "back: refused" in attach().do("touch broken").leave()
    assert project.landed() == ["g/t1"]
    assert "back: landed" in attach().do("mv broken fixed").leave()
    assert project.on_branch("fixed") == ""


@pytest.mark.parametrize("controlled", [True, False], ids=["controller", "none"])
@pytest.mark.parametrize("death", ["hang-up", "kill"])
def test_a_dying_terminal_loses_no_edit_and_leaves_no_process(project, attach, death, controlled):
    controller = working(project)
    if not controlled:
        controller.kill()
        controller.wait()
    terminal = attach().do("echo mine > hand.txt; (trap '' HUP; setsid sleep 600 &)")
    wait_for(lambda: len(in_turns(project)) >= 2, "the shell and what it left running")
    left_running = in_turns(project)  # a controller may have begun the next turn by the end
    if death == "kill":
        terminal.process.kill()
    terminal.hang_up()
    terminal.process.wait(timeout=90)
    assert death == "kill" or not any(map(is_in_turn, left_running))
    project.finish(controller if controlled else project.start("run"))
    assert in_turns(project) == []
    assert project.on_branch("hand.txt") == "mine"
    assert "The operator has worked" in brief(project, "t1/3")
    assert owner(project, "g/t1/2") == (False, 3)
    project.midwatch("verify")


def test_attaching_again_after_a_kill_finds_the_edit(project, attach, resting):
    first = attach().do("echo mine > hand.txt")
    first.process.kill()
    first.process.wait()
    attach().do("mv hand.txt again.txt").leave()
    assert project.on_branch("again.txt") == "mine"


def test_cancelling_ends_the_session_keeps_the_edit_and_restores_the_terminal(
    project, attach, resting
):
    terminal = attach().do("echo mine > hand.txt; stty -echo")
    project.midwatch("cancel", "g/t1")
    assert "was stopped" in terminal.ends(0)
    assert termios.tcgetattr(terminal.master)[3] & termios.ECHO
    assert in_turns(project) == []
    assert project.git("show", "refs/midwatch/g/t1/2:hand.txt") == "mine"
    assert project.landed() == ["g/t1"]
    assert "cancelled" in attach().ends(2)
    project.midwatch("verify")


def test_ctrl_c_in_either_terminal_leaves_the_session_open(project, attach):
    controller = working(project)
    terminal = attach().do("touch before")
    terminal.process.send_signal(signal.SIGINT)
    controller.send_signal(signal.SIGINT)
    project.finish(controller, code=None)
    assert "back: landed" in terminal.do("mv before after").leave()
    assert project.on_branch("after") == ""


@pytest.mark.parametrize("point", ["before:attach", "after:attach", "after:attach:2"])
def test_a_kill_while_taking_over_blocks_nothing(project, attach, point):
    team(project, {"t1/1": STEP, "t1/2": f"{OWN_FILE}; signal working; await go"})
    project.run("--once")
    if point.endswith(":2"):  # the first commit only asks the running turn to stop
        project.start("run")
        project.await_signal("working")
    assert "crash point" in attach(MIDWATCH_CRASH_AT=point).ends(-9)
    project.signal("go")
    if not point.endswith(":2"):
        project.midwatch("run")
    wait_for(lambda: project.status()["state"] == "done", "the goal")
    assert project.on_branch("t1.txt").split() == project.launches
    assert project.status()["usage"]["turns"] == len(project.launches)
    project.midwatch("verify")


def test_a_shell_that_cannot_start(project, attach, resting):
    assert "Cannot start /no/shell" in attach(SHELL="/no/shell").ends(2)
    project.midwatch("run")
    project.midwatch("verify")


def test_without_a_terminal(project, resting):
    before = project.status()["tasks"]
    assert "needs a terminal" in project.midwatch("attach", "g/t1", code=2).stderr
    assert project.status()["tasks"] == before
