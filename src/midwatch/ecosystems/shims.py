"""A reporter that stands in for a program on PATH, for a runner that no variable can reach."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from midwatch.ecosystems.ecosystem import put_first
from midwatch.ecosystems.records import RecordFolder


class Shim(RecordFolder):
    """`script` gets the real program, the folder of records, and the arguments."""

    def __init__(
        self, worktree: Path, scratch: Path, program: str, commands: Sequence[str], script: Path
    ) -> None:
        super().__init__(worktree, scratch, program)
        self._program, self._commands, self._script = program, commands, script

    def environment(self, env: dict[str, str], only: Sequence[str]) -> dict[str, str]:
        if (real := shutil.which(self._program, path=env.get("PATH"))) is None:
            return env
        script = [sys.executable, "-I", str(self.install(self._script)), real, str(self.records)]
        is_test = "|".join(f'*" {command} "*' for command in self._commands)
        (folder := self.folder / "bin").mkdir()
        (shim := folder / self._program).write_text(
            f'#!/bin/sh\n[ -n "$MIDWATCH_IN_TEST" ] || case " $* " in\n'
            f'{is_test}) exec {shlex.join(script)} "$@" ;;\nesac\n'
            f'exec {shlex.quote(real)} "$@"\n'
        )
        shim.chmod(0o755)
        return put_first(env, "PATH", [folder])
