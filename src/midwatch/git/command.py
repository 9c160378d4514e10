"""Running git so that it never prompts, never hangs and runs none of the repository's hooks."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from midwatch.core.text import one_line
from midwatch.errors import InputError, Obstacle

TIME_LIMIT = 600
_EVENTS = ("reference-transaction", "post-index-change", "post-checkout", "post-merge", "pre-push")
_LOCK_TIMEOUTS = ("core.filesRefLockTimeout", "core.packedRefsTimeout", "reftable.lockTimeout")

_QUIET = (
    "core.hooksPath=/dev/null",
    *(f"hook.{event}.enabled=false" for event in _EVENTS),  # those defined in git's configuration
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.fsync=loose-object,reference",  # git's default leaves both to chance at a power cut
    # Git vouches for `batch` on macOS, and not on Linux.
    f"core.fsyncMethod={'batch' if sys.platform == 'darwin' else 'fsync'}",
    # Another git may hold a lock for a moment. By default git waits a tenth of a second.
    *(f"{key}=10000" for key in _LOCK_TIMEOUTS),
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "color.ui=false",
    "log.showSignature=false",
)
# Set when Midwatch is started from a hook. They would aim every command at the operator's checkout.
_LOCATING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_CONFIG"),
)
IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Midwatch"), ("EMAIL", "midwatch@localhost"))
}


class GitError(Obstacle):
    pass


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """Git has closed its output, so it is exiting. A timed wait would poll, and oversleep."""
        return super().wait()


def environment(without: Sequence[str] = ()) -> dict[str, str]:
    """This process's environment, fit for anything that may run git unattended."""
    # With the dashboard's token, an agent could approve its own work.
    withheld = (*_LOCATING, "MIDWATCH_TOKEN", *without)
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    return inherited | {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}


@cache
def _program(path: str | None) -> str:
    """Looked up once: trying each folder of PATH is a good part of a short call's time."""
    folders = (Path(folder, "git") for folder in (path or "").split(os.pathsep))
    fit = (p for p in folders if p.is_absolute() and p.is_file() and os.access(p, os.X_OK))
    return str(next(fit, "git"))


@dataclass(frozen=True)
class Git:
    cwd: Path
    options: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        allow: Sequence[int] | None = (0,),
        hold: int | None = None,
        time_limit: float = TIME_LIMIT,
        limit: int | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """`allow` lists the exit codes that are no error. Git inherits the lock `hold`.

        With `limit`, git is cut off after that many bytes of output.
        """
        piped = subprocess.PIPE if stdin else subprocess.DEVNULL
        process = self._start(args, piped, subprocess.PIPE, env, hold)
        if limit is not None:
            with process:
                assert process.stdout
                return subprocess.CompletedProcess(args, 0, process.stdout.read(limit), b"")
        try:
            out, err = process.communicate(stdin or None, timeout=time_limit)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise GitError(f"git {args[0]} did not finish in {time_limit:g} seconds.") from None
        if allow is not None and process.returncode not in allow:
            said = one_line(err.decode(errors="replace"), 600) or f"exit {process.returncode}"
            raise GitError(f"git {args[0]} failed: {said}")
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, stdin=stdin, env=env).stdout.decode(errors="replace").rstrip("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given -z. Names that are not UTF-8 survive."""
        return os.fsdecode(self.run(*args).stdout).split("\0")[:-1]

    def succeeds(self, *args: str) -> bool:
        return self.run(*args, allow=(0, 1)).returncode == 0

    def converse(self, *args: str) -> subprocess.Popen[bytes]:
        """A git that answers questions until its input is closed."""
        return self._start(args, subprocess.PIPE, subprocess.DEVNULL)

    def _start(
        self,
        args: Sequence[str],
        stdin: int,
        stderr: int,
        env: Mapping[str, str] | None = None,
        hold: int | None = None,
    ) -> subprocess.Popen[bytes]:
        quiet = [word for setting in _QUIET for word in ("-c", setting)]
        try:
            return _Process(
                ["git", *quiet, *self.options, *args],
                executable=_program(os.environ.get("PATH")),
                cwd=self.cwd,
                env={**environment(), "LC_ALL": "C", **self.env, **(env or {})},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=() if hold is None else (hold,),
                start_new_session=True,  # no terminal to prompt on, and out of Ctrl-C's reach
            )
        except OSError as error:
            if error.filename == "git":
                raise InputError("git is not on PATH. Install git 2.38 or later.") from None
            raise GitError(f"Cannot run git in {self.cwd}: {error.strerror}.") from None
