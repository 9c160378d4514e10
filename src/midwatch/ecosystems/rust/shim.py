"""Runs `cargo test` or nextest, passes its output on, and records the tests that it names.

It is copied out, and imports nothing of Midwatch's.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TARGET = re.compile(r" *Running (?:unittests )?(\S+) \(.*?([^/]+)-\w+\)$| *Doc-tests (\S+)$")
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_LINE_NUMBER = re.compile(r" ?\(line \d+\)")  # of a doc-test, which any edit above it moves
_NEXTEST = re.compile(r" *(?:TRY \d+ )?([A-Z]+) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$")
_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_OF_NEXTEST = {"PASS": "passed", "LEAK": "passed", "FLAKY": "passed", "SKIP": "skipped"}
_STILL_RUNNING = ("SLOW", "START", "TERMINATING", "RETRY", "DELAY")


def main(cargo: str, records: str, *args: str) -> int:
    if {"--no-run", "--list", "--help", "list", "--message-format"} & {
        a.partition("=")[0] for a in args
    }:
        os.execv(cargo, [cargo, *args])
    loud = [word for word in args if word not in ("-q", "--quiet")]  # or it would print only dots
    env = os.environ | {"NEXTEST_STATUS_LEVEL": "skip", "CARGO_TERM_QUIET": "false"}
    run = subprocess.Popen(
        [cargo, *loud], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert run.stdout
    results: dict[tuple[str, str], str] = {}
    place = ""
    for data in run.stdout:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
        line = _COLOUR.sub("", data[:2_000].decode(errors="replace")).rstrip()
        if target := _TARGET.match(line):
            place = f"{target[1]} of {target[2]}" if target[1] else f"docs of {target[3]}"
        elif (test := _TEST.match(line)) and place:
            name = base = _LINE_NUMBER.sub("", test[1])
            number = 1
            while (place, name) in results:
                number += 1
                name = f"{base} #{number}"
            results[place, name] = _OUTCOMES[test[2]]
        elif "nextest" in args and (test := _NEXTEST.match(line)) and test[1] not in _STILL_RUNNING:
            results[test[2], test[3]] = _OF_NEXTEST.get(test[1], "failed")
        elif broken := re.match(r"error: could not compile `([\w-]+)`", line):
            results[broken[1], ""] = "broken"
    with Path(records, f"{time.time():020.6f}-{os.getpid()}").open("w") as file:
        for (place, name), outcome in results.items():
            file.write(json.dumps({"outcome": outcome, "place": place, "name": name}) + "\n")
    return run.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
