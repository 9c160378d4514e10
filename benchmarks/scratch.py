"""The repository, the agent and the check that both sides of a comparison work with."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

AGENT = ["/bin/sh", "-c", 'echo "$MIDWATCH_TURN" > work.txt']
OWN_FILE = 'echo done > "${MIDWATCH_TASK##*/}.txt"'  # for agents that must not conflict
CHECK = "true"


class Scratch:
    """A new repository under `parent`, with its own home so that nobody's configuration counts."""

    def __init__(self, parent: Path, files: int = 20) -> None:
        self.base = Path(tempfile.mkdtemp(dir=parent)).resolve()
        self.repo, self.state, self.log = (self.base / name for name in ("repo", "state", "log"))
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.base),
            "MIDWATCH_HOME": str(self.state),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for number in range(files):
            folder = self.repo / f"folder-{number // 100}" if number >= 100 else self.repo
            folder.mkdir(exist_ok=True)
            (folder / f"file-{number}.txt").write_text(f"{number}\n")
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.com")
        self.git("add", "-A")
        # Packed now, or git would do so in the background while something is timed.
        self.git("-c", "gc.autoDetach=false", "commit", "-q", "-m", "Start")

    def run(
        self, *argv: str, cwd: Path | None = None, code: int = 0, input: str = "", **env: str
    ) -> str:
        done = subprocess.run(
            argv,
            cwd=cwd or self.repo,
            env=self.env | env,
            input=input or None,
            stdin=None if input else subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        said = f"{done.stdout[-4000:]}{done.stderr[-4000:]}"
        expect(done.returncode == code, f"{argv} exited {done.returncode}\n{said}")
        return done.stdout.strip()

    def timed(self, *argv: str, code: int = 0, cwd: Path | None = None) -> float:
        began = time.perf_counter()
        self.run(*argv, code=code, cwd=cwd)
        return time.perf_counter() - began

    @contextmanager
    def started(self, *argv: str) -> Iterator[subprocess.Popen[bytes]]:
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                argv, cwd=self.repo, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()

    def git(self, *args: str, cwd: Path | None = None) -> str:
        return self.run("git", *args, cwd=cwd)

    def expect_landed(self, tasks: int, branch: str = "midwatch/g") -> None:
        landed = int(self.git("rev-list", "--count", f"main..{branch}"))
        expect(landed == tasks, f"{branch} has {landed} new commits instead of {tasks}")


def expect(condition: object, complaint: str) -> None:
    """A figure means nothing if the work was not done."""
    if not condition:
        raise SystemExit(complaint)


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        expect(time.monotonic() < deadline, f"Gave up waiting for {what}")
        time.sleep(0.05)


def lines(path: Path) -> list[str]:
    return path.read_text().splitlines() if path.exists() else []
