"""Runs `cargo test` or nextest, passes its output on, and records the tests that it names.

Only the order of cargo's two streams tells which program a test is in, so they are read as one
and parted again. It is copied out, and imports nothing of Midwatch's.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_COLOUR = re.compile(r"\x1b(\[[\d;]*m|\(B)")
_TARGET = re.compile(r" *Running (?:unittests )?(\S+) \((.+)\)$| *Doc-tests (\S+)$")
_STATUS = re.compile(r"(?=.{12} ) +[A-Z][\w-]+ ")  # cargo's own, which -q leaves out
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_LINE_NUMBER = re.compile(r" ?\(line (\d+)\)")  # of a doc-test, which any edit above it moves
_NEXTEST = re.compile(r" *(?:TRY \d+ )?([A-Z]+) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$")
_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_MARKS = {"ok": b".", "FAILED": b"F", "ignored": b"i"}
_OF_NEXTEST = {"PASS": "passed", "LEAK": "passed", "FLAKY": "passed", "SKIP": "skipped"}
_STILL_RUNNING = ("SLOW", "START", "TERMINATING", "RETRY", "DELAY")
_NO_TESTS = {"--no-run", "--list", "--help", "-h", "--message-format"}
_WHEN_TO_STOP = {"--no-fail-fast", "--nff", "--fail-fast", "--ff", "--max-fail"}
_QUIET = {"-q", "--quiet"}


class _Reader:
    def __init__(self, args: Sequence[str], *, nextest: bool) -> None:
        self.results: dict[tuple[str, str], str] = {}
        self._nextest, self._quiet = nextest, bool(_QUIET.intersection(args))
        named = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(args))
        self._manifest = Path(named[1] if named else "Cargo.toml").resolve()
        self._place, self._in_tests = "", False

    def take(self, data: bytes) -> None:
        line = _COLOUR.sub("", data[:2_000].decode(errors="replace")).rstrip()
        if broken := re.match(r"error: could not compile `([\w-]+)`", line):
            if not self._place:  # else a test has printed it
                self.results["", broken[1]] = "broken"
        elif self._nextest:
            if (test := _NEXTEST.match(line)) and test[1] not in _STILL_RUNNING:
                self.results[test[2], test[3]] = _OF_NEXTEST.get(test[1], "failed")
        elif target := _TARGET.match(line):
            self._place = f"docs of {target[3]}" if target[3] else self._source(*target.group(1, 2))
            self._in_tests = False
        elif self._place and (test := _TEST.match(line)):
            self.results[self._place, test[1]] = _OUTCOMES[test[2]]
            data = _MARKS[test[2]] if self._quiet else data
        elif self._in_tests and line.startswith("error: test failed"):
            self.results[self._place, ""] = "broken"  # it died before its summary
            self._in_tests = False
        self._show(line, data)

    def _show(self, line: str, data: bytes) -> None:
        is_status = not self._in_tests and _STATUS.match(line)
        is_cargos = is_status or (not self._in_tests and line.startswith(("error", "    `")))
        if not (is_status and self._quiet and not self._nextest):
            stream = sys.stderr if is_cargos or not self._place else sys.stdout
            stream.buffer.write(data)
            stream.flush()
        if line.startswith(("running ", "test result: ")):
            self._in_tests = line.startswith("running ")

    def _source(self, shown: str, program: str) -> str:
        """Cargo shows a path within a package. The compiler's record has it in the workspace."""
        with suppress(OSError, StopIteration):
            listed = Path(f"{program}.d").read_text(errors="replace").partition(": ")[2]
            first = re.split(r"(?<!\\)\s", listed)[0].replace("\\ ", " ")
            return str(next(p for top in self._manifest.parents if (p := top / first).is_file()))
        return f"{shown} of {Path(program).name.rpartition('-')[0]}"


def _order(result: tuple[tuple[str, str], str]) -> tuple[bool, int]:
    """Doc-tests of one item are numbered in this order, not that in which they end."""
    (_, name), outcome = result
    return outcome == "skipped", int(line[1]) if (line := _LINE_NUMBER.search(name)) else 0


def main(cargo: str, records: str, *args: str) -> int:
    words = [word for word in args if not word.startswith(("-", "+"))]
    flags = {word.partition("=")[0] for word in args}
    nextest = words[:2] in (["nextest", "run"], ["nextest", "r"])
    if flags & _NO_TESTS or not (nextest or words[0] in ("test", "t")):
        os.execv(cargo, [cargo, *args])
    command = [word for word in args if nextest or word not in _QUIET]  # or it would name no test
    if not flags & _WHEN_TO_STOP:  # or one failure would hide the tests after it
        command.insert(command.index(words[0]) + 1 + nextest, "--no-fail-fast")
    env = os.environ | {"MIDWATCH_IN_TEST": "1", "CARGO_TERM_QUIET": "false"}
    env["NEXTEST_STATUS_LEVEL"] = "skip"
    run = subprocess.Popen(
        [cargo, *command], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert run.stdout
    reader = _Reader(args, nextest=nextest)
    for data in run.stdout:
        reader.take(data)
    with Path(records, f"{time.time():020.6f}-{os.getpid()}").open("w") as file:
        for (place, name), outcome in sorted(reader.results.items(), key=_order):
            line = {"outcome": outcome, "place": place, "name": _LINE_NUMBER.sub("", name)}
            file.write(json.dumps(line) + "\n")
    return run.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
