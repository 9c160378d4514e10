"""The floor for landing a task: six git calls, two spawns and four synced SQLite commits."""

import sqlite3
import time
from contextlib import closing

from scratch import AGENT, CHECK, Scratch


class Script:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._landed = scratch, 0
        self._work, self._check = scratch.base / "work", scratch.base / "check"
        scratch.git("branch", "bare")
        for worktree in (self._work, self._check):
            scratch.git("worktree", "add", "-q", "--detach", str(worktree))

    def seconds_per_task(self, tasks: int) -> float:
        scratch, git, work, check = self._scratch, self._scratch.git, self._work, self._check
        head = git("rev-parse", "bare")
        with closing(sqlite3.connect(scratch.base / "bare.db", isolation_level=None)) as db:
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "CREATE TABLE IF NOT EXISTS steps (task, step)"
            )
            record = "INSERT INTO steps VALUES (?, ?)"
            began = time.perf_counter()
            for task in range(self._landed, self._landed + tasks):
                db.execute(record, (task, "stored"))
                git("reset", "-q", "--hard", head, cwd=work)
                scratch.run(*AGENT, cwd=work, MIDWATCH_TURN=str(task))
                git("add", "-A", cwd=work)
                tree = git("write-tree", cwd=work)
                commit = git("commit-tree", "-p", head, "-m", f"Task {task}", tree)
                db.execute(record, (task, "captured"))
                git("reset", "-q", "--hard", commit, cwd=check)
                scratch.run("/bin/sh", "-c", CHECK, cwd=check)
                db.execute(record, (task, "checked"))
                git("update-ref", "refs/heads/bare", commit, head)
                db.execute(record, (task, "settled"))
                head = commit
            seconds = time.perf_counter() - began
        self._landed += tasks
        scratch.expect_landed(self._landed, "bare")
        return seconds / tasks
