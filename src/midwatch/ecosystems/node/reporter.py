"""Getting per-test results from `node --test`, Jest, Vitest and Mocha, through NODE_OPTIONS."""

import json
from collections.abc import Sequence
from pathlib import Path

from midwatch.ecosystems.records import RecordFolder


class NodeReporter(RecordFolder):
    def __init__(self, worktree: Path, scratch: Path) -> None:
        super().__init__(worktree, scratch, "node")
        self._hook = self.install(Path(__file__).with_name("hook.cjs"))

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        preload = f"--require {json.dumps(str(self._hook), ensure_ascii=False)}"
        env = {name: value for name, value in env.items() if name != "NODE_TEST_CONTEXT"}
        return env | {"NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {preload}".strip()}
