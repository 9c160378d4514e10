"""Runs `go test` with -json, records each test, and prints what it would have printed without.

It is copied out, and imports nothing of Midwatch's.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NO_TESTS = ("-c", "-list", "-n", "-h", "-help", "-bench", "-fuzz")


def main(go: str, records: str, *args: str) -> int:
    flags = {"-" + word.lstrip("-").partition("=")[0] for word in args if word.startswith("-")}
    if args[0] != "test" or flags.intersection(_NO_TESTS):
        os.execv(go, [go, *args])
    as_json, verbose = "-json" in flags, "-v" in flags
    run = subprocess.Popen([go, "test", "-json", *args[1:]], stdout=subprocess.PIPE)
    assert run.stdout
    results: dict[tuple[str, str], str] = {}
    held: dict[tuple[str, str], list[str]] = {}
    for data in run.stdout:
        line = data.decode(errors="replace")
        try:
            event = json.loads(line)
            package, test, action = event.get("Package", ""), event.get("Test", ""), event["Action"]
        except (ValueError, AttributeError, KeyError):  # an older go's word of a failed build
            if line.startswith("FAIL\t") and line.rstrip().endswith("failed]"):
                results[line.split()[1], ""] = "broken"
            print(line, end="", flush=True)
            continue
        shown, output = "", event.get("Output", "")
        if action in _OUTCOMES and test:
            if results.get((package, test)) != "failed":  # with -count, one failure is enough
                results[package, test] = _OUTCOMES[action]
            lines = held.pop((package, test), [])
            shown = "".join(lines) if action == "fail" else ""
        elif action == "fail":
            unfinished = [key for key in held if key[0] == package]  # after a panic or a time-out
            results |= dict.fromkeys(unfinished, "failed")
            shown = "".join(text for key in unfinished for text in held.pop(key))
            if not any(key[0] == package and o == "failed" for key, o in results.items()):
                results[package, ""] = "broken"
        elif test:
            held.setdefault((package, test), []).append("" if output.startswith("=== ") else output)
        elif output != "PASS\n":
            shown = output
        print(line if as_json else output if verbose else shown, end="", flush=True)
    with Path(records, f"{time.time():020.6f}-{os.getpid()}").open("w") as file:
        for (package, test), outcome in results.items():
            name = test.replace("/", " > ")
            file.write(json.dumps({"outcome": outcome, "place": package, "name": name}) + "\n")
    return run.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
