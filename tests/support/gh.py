"""A stand-in for `gh`. It takes only the flags and fields below, and keeps its state in a file."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

# Each flag, and whether it takes a value. A test compares these with the real program's help.
COMMANDS = {
    "auth status": {"--hostname": True},
    "pr list": dict.fromkeys(("--repo", "--head", "--state", "--limit", "--json"), True),
    "pr create": dict.fromkeys(("--repo", "--head", "--base", "--title", "--body-file"), True)
    | {"--draft": False},
    "api": dict.fromkeys(("--hostname", "--method", "--field", "--raw-field"), True),
}
FIELDS = ("url", "state", "headRefOid", "baseRefName", "isCrossRepository", "headRepositoryOwner")


def main():
    words = 1 if sys.argv[1] == "api" else 2
    scratch, command = Path(os.environ["SCRATCH"]), " ".join(sys.argv[1 : 1 + words])
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag, takes_value in COMMANDS[command].items():
        parser.add_argument(flag, action="store" if takes_value else "store_true")
    if command == "api":
        parser.add_argument("path")
    args = parser.parse_args(sys.argv[1 + words :])
    if command in os.environ.get("GH_FAILS", "").split(","):
        sys.exit("HTTP 502")
    if command == "auth status" or (command == "api" and args.path == "user"):
        return
    file = scratch / "pulls.json"
    pulls = json.loads(file.read_text())
    if command == "pr list":
        fields = args.json.split(",")
        assert set(fields) <= set(FIELDS)
        wanted = [p for p in reversed(pulls) if args.state in ("all", p["state"].lower())]
        print(json.dumps([{f: p[f] for f in fields} for p in wanted if p["branch"] == args.head]))
        return
    if command == "pr create":
        assert not any(p["state"] == "OPEN" and p["head"] == args.head for p in pulls)
        owner, _, branch = args.head.rpartition(":")
        pull = {
            "url": f"https://github.com/acme/app/pull/{len(pulls) + 1}",
            "state": "OPEN",
            "isCrossRepository": bool(owner),
            "headRepositoryOwner": {"login": owner or "acme"},
            "baseRefName": "default",
            "branch": branch,
            **{name: vars(args)[name] for name in ("repo", "head", "title", "draft")},
        }
        pulls.append(pull)
    else:
        assert args.method == "PATCH"
        url = f"https://{args.hostname}/{args.path.removeprefix('repos/')}".replace(
            "/pulls/", "/pull/"
        )
        [pull] = [p for p in pulls if p["url"] == url]
        args.base = (args.raw_field or "").removeprefix("base=")
        args.body_file = args.field.removeprefix("body=@")
    tip = ["git", "-C", scratch / "remote.git", "rev-parse", "--verify", pull["branch"]]
    pull["headRefOid"] = subprocess.check_output(tip, text=True).strip()
    pull["baseRefName"] = args.base or pull["baseRefName"]
    pull["body"] = Path(args.body_file).read_text()
    assert len(pull["body"]) <= 65_536
    file.write_text(json.dumps(pulls))
    print(pull["url"])


if __name__ == "__main__":
    main()
