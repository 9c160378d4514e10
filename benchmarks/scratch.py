"""The repository, the agent and the check that both sides of a comparison work with."""

import os
import subprocess
from pathlib import Path

AGENT = ["/bin/sh", "-c", 'echo "$MIDWATCH_TURN" > work.txt']
CHECK = "true"
FILES = 20


class Scratch:
    """A new repository, with a home of its own so that nobody's configuration counts."""

    def __init__(self, base: Path) -> None:
        self.base, self.repo = base, base / "repo"
        self.repo.mkdir(parents=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(base),
            "MIDWATCH_HOME": str(base / "state"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for number in range(FILES):
            (self.repo / f"file-{number}.txt").write_text(f"{number}\n")
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.com")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Start")

    def run(self, *argv: str, cwd: Path | None = None, code: int = 0, **env: str) -> str:
        done = subprocess.run(
            argv,
            cwd=cwd or self.repo,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode != code:
            raise SystemExit(f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def git(self, *args: str, cwd: Path | None = None) -> str:
        return self.run("git", *args, cwd=cwd)

    def expect_landed(self, branch: str, tasks: int) -> None:
        """A time means nothing if the work was not done."""
        if (landed := int(self.git("rev-list", "--count", f"main..{branch}"))) != tasks:
            raise SystemExit(f"{branch} has {landed} new commits instead of {tasks}")
