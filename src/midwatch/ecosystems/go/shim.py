"""Runs `go test` with -json, records each test, and prints what it would have printed without.

It is copied out, and imports nothing of Midwatch's.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NO_TESTS = ("c", "list", "n", "h", "help", "bench", "fuzz")
_SWITCHES = "a asan benchmem cover failfast fullpath json msan race short trimpath v work x"


class _Package:
    def __init__(self) -> None:
        self.results: dict[str, str] = {}  # by test; the package's own has no name
        self._running: dict[str, list[str]] = {}  # each test's output, until its topmost one ends
        self._lines: list[str] = []

    def take(self, action: str, test: str, output: str) -> None:
        if not test:
            self._lines += [output] if output else []
        elif action not in _OUTCOMES:
            self._running.setdefault(test, []).append("" if output.startswith("=== ") else output)
        else:
            if self.results.get(test) != "failed":  # with -count, one failure is enough
                self.results[test] = _OUTCOMES[action]
            if "/" not in test:
                tree = [name for name in self._running if name.partition("/")[0] == test]
                self._lines += self._failures(tree)

    def end(self, action: str, *, listed: bool) -> str:
        """What go prints of a package without -v."""
        for test in self._running:  # after a panic or a time-out
            self.results.setdefault(test, "failed")
        self._lines[-1:-1] = self._failures(list(self._running))
        if action == "fail" and "failed" not in self.results.values():
            self.results[""] = "broken"
        lines, self._lines = self._lines, []
        return "".join(lines[-1:] if listed and action != "fail" else lines)

    def _failures(self, tests: list[str]) -> Iterator[str]:
        for test in tests:
            lines, indent = self._running.pop(test), "    " * test.count("/")
            if self.results.get(test) == "failed":
                heads = [line for line in lines if line.lstrip().startswith("--- FAIL")]
                yield from (indent + line.lstrip() for line in heads)
                yield from (indent + line for line in lines if line and line not in heads)


def _parse(words: Sequence[str]) -> tuple[set[str], bool]:
    """The flags that are on, and whether any package is named."""
    flags, listed, rest = set(), False, iter(words)
    while (word := next(rest, "-args")) != "-args":
        name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
        if not word.startswith("-"):
            listed = True
        elif value != "false":
            flags.add(name)
            if not equals and name not in _SWITCHES.split():
                next(rest, None)
    return flags, listed


def main(go: str, records: str, *args: str) -> int:
    at = 3 if "-C" in args[:2] else 1  # it must stay the first flag
    flags, listed = _parse([*os.environ.get("GOFLAGS", "").split(), *args[at:]])
    if "test" not in (args[0], *args[at - 1 : at]) or flags.intersection(_NO_TESTS):
        os.execv(go, [go, *args])
    command, env = [go, *args[:at], "-json", *args[at:]], os.environ | {"MIDWATCH_IN_TEST": "1"}
    run = subprocess.Popen(command, env=env, stdout=subprocess.PIPE)
    assert run.stdout
    packages: dict[str, _Package] = {}
    for data in run.stdout:
        shown = _follow(data.decode(errors="replace"), packages, flags, listed)
        sys.stdout.buffer.write(data if "json" in flags else shown.encode(errors="replace"))
        sys.stdout.flush()
    with Path(records, f"{time.time():020.6f}-{os.getpid()}").open("w") as file:
        for place, package in packages.items():
            for test, outcome in package.results.items():
                top, _, case = test.partition("/")  # a subtest is named as a parameter is
                name = f"{top}[{case}]" if case else top
                file.write(json.dumps({"outcome": outcome, "place": place, "name": name}) + "\n")
    failed = any({"failed", "broken"} & {*each.results.values()} for each in packages.values())
    if failed and listed and "json" not in flags:
        print("FAIL")
    return run.wait()


def _follow(line: str, packages: dict[str, _Package], flags: set[str], listed: bool) -> str:
    """Note one line of the JSON, and return what to print in its place."""
    try:
        event = json.loads(line)
        action, test, output = event["Action"], event.get("Test", ""), event.get("Output", "")
    except (ValueError, TypeError, KeyError):  # an older go's word of a failed build
        if line.startswith("FAIL\t") and line.rstrip().endswith("failed]"):
            packages.setdefault(line.split()[1], _Package()).results[""] = "broken"
        return line
    if "Package" not in event:  # a newer one's
        print("" if "json" in flags else output, end="", file=sys.stderr)
        return ""
    package = packages.setdefault(event["Package"], _Package())
    package.take(action, test, output)
    brief = package.end(action, listed=listed) if action in _OUTCOMES and not test else ""
    return str(output) if "v" in flags else brief


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
