"""Getting per-test results from unittest and Django, however a command starts them."""

from collections.abc import Sequence
from pathlib import Path

from midwatch.ecosystems.ecosystem import put_first
from midwatch.ecosystems.records import RecordFolder


class UnittestReporter(RecordFolder):
    def __init__(self, worktree: Path, scratch: Path) -> None:
        super().__init__(worktree, scratch, "unittest")
        self.install(Path(__file__).with_name("unittest_hook.py"), "sitecustomize.py")

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        env = {name: value for name, value in env.items() if name != "MIDWATCH_IN_TEST"}
        return put_first(env, "PYTHONPATH", [self.folder])
