"""Replay a repository's last commits through Midwatch, and print what was held or flagged.

Each commit is an agent's work on its parent, and counts if both pass the checks. The repository is
cloned, and is not changed.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("-n", type=int, default=50, help="how many commits")
    parser.add_argument("--check", help="by default, the one that is detected")
    parser.add_argument("--setup")
    parser.add_argument("--memory", default="2GB", help="the limit for each job")
    parser.add_argument("--keep", type=Path, help="a new folder for the clone and the store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="midwatch-history-") as folder:
        clone = Path(options.keep or folder, "clone").resolve()
        git(Path(folder), "clone", "-q", str(options.repository.resolve()), str(clone))
        listing = ("rev-list", "--first-parent", "--min-parents=1", f"-{options.n}", "HEAD")
        outcomes = Counter(replay(clone, c, options) for c in git(clone, *listing).split()[::-1])
    judged = outcomes["clean"] + outcomes["flagged"] + outcomes["held"]
    print(f"\n{judged} changes were judged, and {outcomes['left out']} left out.")
    for outcome in ("held", "flagged"):
        print(f"{outcome}: {outcomes[outcome]} ({outcomes[outcome] / max(judged, 1):.1%})")


def replay(clone: Path, commit: str, options: argparse.Namespace) -> str:
    agent = ["sh", "-c", f"git read-tree --reset -u {shlex.quote(commit)}"]
    given = {"check": options.check, "setup": options.setup}
    lines = [f"{key} = {json.dumps(value)}" for key, value in given.items() if value]
    lines += [f"limits.memory = {json.dumps(options.memory)}", 'roles.worker = "replay"']
    lines.append(f"agents.replay.command = {json.dumps(agent)}")
    (clone / "midwatch.toml").write_text("\n".join(lines))
    goal = f"c{commit[:10]}"
    start = ("--goal", goal, "--from", f"{commit}^", "--once")
    ran = midwatch(clone, "run", f"Replay {commit}", *start)
    shown = midwatch(clone, "show", f"{goal}/t1/1", "--json").stdout
    verdicts = json.loads(shown).get("verdicts") if shown else None
    midwatch(clone, "cancel", goal)  # which removes its worktrees
    if "Failing already" in ran.stdout:
        outcome, reasons = "left out", ["its parent fails the checks"]
    elif not verdicts:
        outcome, reasons = "left out", ran.stderr.strip().splitlines()[-1:]
    elif (verdict := verdicts[-1])["ruling"] == "held":
        outcome, reasons = "held", verdict["findings"]
    elif verdict["ruling"] != "passed":
        outcome, reasons = "left out", [verdict["reason"]]
    else:
        outcome, reasons = "flagged" if verdict["flags"] else "clean", verdict["flags"]
    print(f"{outcome:<9}{git(clone, 'log', '-1', '--format=%h %s', commit)[:70]}", flush=True)
    for reason in reasons:
        print(f"{'':<9}{reason[:300]}", flush=True)
    return outcome


def git(folder: Path, *args: str) -> str:
    return subprocess.check_output(["git", *args], cwd=folder, text=True).strip()


def midwatch(clone: Path, *args: str) -> subprocess.CompletedProcess[str]:
    env = os.environ | {"MIDWATCH_HOME": str(clone.with_name("state"))}
    argv = [sys.executable, "-P", "-m", "midwatch", *args]
    return subprocess.run(argv, cwd=clone, env=env, capture_output=True, text=True, check=False)


if __name__ == "__main__":
    main()
