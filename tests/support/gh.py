"""A stand-in for `gh`, with the requests that `pr` makes. It keeps its state in a file.

The real program meets the same requests in tests/forge/.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

SCRATCH = Path(os.environ.get("SCRATCH", ""))


def fail_if_told(what):
    if what in os.environ.get("GH_FAILS", "").split(","):
        print("HTTP/2.0 502 Bad Gateway\nServer: stand-in\r\n\r")
        sys.exit("gh: HTTP 502")


def shown(pull, number):
    owner, _, branch = pull["head"].rpartition(":")
    home = f"{owner}/app" if owner else pull["repo"].partition("/")[2]
    return {
        "number": number,
        "html_url": pull["url"],
        "state": "open" if pull["state"] == "OPEN" else "closed",
        "merged_at": "2026-01-01T00:00:00Z" if pull["state"] == "MERGED" else None,
        "head": {"ref": branch, "sha": pull["headRefOid"], "repo": {"full_name": home}},
        "base": {"ref": pull["baseRefName"], "sha": ""},
    }


def answer(args):
    path = urlsplit(args.path.format(owner="acme", repo="app")).path
    if path == "user":
        return fail_if_told("user")
    _, owner, name, *rest = path.split("/")
    if not rest:
        return {"full_name": f"{owner}/{name}", "default_branch": "default"}
    file = SCRATCH / "pulls.json"
    pulls = json.loads(file.read_text())
    if args.method == "GET":
        fail_if_told("list")
        return [shown(pull, number) for number, pull in enumerate(pulls, 1)]
    fields = json.load(sys.stdin)
    if args.method == "POST":
        fail_if_told("create")
        assert not any(p["state"] == "OPEN" and p["head"] == fields["head"] for p in pulls)
        url = f"https://github.com/acme/app/pull/{len(pulls) + 1}"
        pulls.append({"url": url, "state": "OPEN", "repo": f"{args.hostname}/{owner}/{name}"})
    number = len(pulls) if args.method == "POST" else int(rest[1])
    pull = pulls[number - 1]
    pull["baseRefName"] = fields.pop("base", None) or pull["baseRefName"]
    pull |= fields
    branch = pull["head"].rpartition(":")[2]
    tip = ["git", "-C", SCRATCH / "remote.git", "rev-parse", "--verify", branch]
    pull["headRefOid"] = subprocess.check_output(tip, text=True).strip()
    assert len(pull["body"]) <= 65_536
    file.write_text(json.dumps(pulls))
    return shown(pull, number)


def main():
    if sys.argv[1] == "auth":
        fail_if_told("auth")
        return
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("path", "--hostname", "--method", "--input"):
        parser.add_argument(name)
    parser.add_argument("--include", action="store_true")
    body = json.dumps(answer(parser.parse_args(sys.argv[2:])))
    print(f"HTTP/2.0 200 OK\nServer: stand-in\r\n\r\n{body}")


if __name__ == "__main__":
    main()
