"""A stand-in for GitHub on loopback, for the real `gh`.

gh speaks plain HTTP to the host github.localhost, and has this server as its proxy for every host.
Each request and each reply is held against GitHub's published description. What the replies mean,
such as who may see a permission, is only as GitHub's manual tells it.
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.openapi import Operation

HOST, TOKEN = "github.localhost", "dummy-token-1234"
_ROUTES = {}


def route(method, path):
    template = path if path.startswith("/user") else f"/repos/{{owner}}/{{repo}}{path}"
    return lambda handler: _ROUTES.setdefault((method, template), handler)


class Refusal(Exception):
    def __init__(self, status, message="Not Found", headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


class GitHubServer:
    def __init__(self):
        self.operations = [(Operation(*key), handler) for key, handler in _ROUTES.items()]
        self.name, self.login, self.scopes = "acme/app", "owner", "repo, read:org"
        self.roles = {"owner": "admin"}  # on the repository itself. A fork is its owner's.
        self.heads, self.pulls, self.said, self.logs = {}, [], [], {}
        self.statuses, self.runs, self.protected, self.rules = [], [], set(), {}
        self.bypass, self.former_name = "never", None
        self.fault = None  # called with each request, and may raise a Refusal
        self.requests, self.violations, self._ids = [], [], count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def env(self):
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        return {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "GH_TOKEN": TOKEN, "GH_HOST": HOST} | {
            "GH_TELEMETRY": "false"
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    # What other people do.

    def say(self, kind, number, login, body, **fields):
        id = next(self._ids)
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        said = {"id": id, "user": user if login else None, "body": body, **fields}
        if fields.get("state") != "PENDING":
            time = f"2026-01-01T00:{id // 60 % 60:02}:{id % 60:02}Z"
            said["submitted_at" if kind == "review" else "created_at"] = time
        self.said.append((kind, number, said | {"html_url": f"http://{HOST}/said/{id}"}))
        return self.said[-1][2]

    def run(self, commit, name, conclusion, *, app="github-actions", title=None, log=None):
        id, status = next(self._ids), "completed" if conclusion else "in_progress"
        run = {"id": id, "head_sha": commit, "name": name, "status": status, "app": {"slug": app}}
        run |= {"conclusion": conclusion} if conclusion else {}
        self.runs.append(run | {"output": {"title": title}, "html_url": f"http://{HOST}/run/{id}"})
        self.logs[str(id)] = log

    # The API.

    def answer(self, method, address, headers, body):
        url = urlsplit(address)
        self.requests.append((method, url.path))
        if url.hostname == "logs.localhost":
            assert "Authorization" not in headers
            return 200, {"Content-Type": "text/plain"}, self.logs[url.path[1:]].encode()
        assert url.hostname == f"api.{HOST}", address
        if url.path in ("/", "/graphql"):  # `gh auth status` asks these; `gh api user` must do
            return 404, {}, b"{}"
        [(operation, handler, named)] = [
            (operation, handler, {k: unquote(v) for k, v in found.groupdict().items()})
            for operation, handler in self.operations
            if operation.method == method and (found := operation.pattern.fullmatch(url.path))
        ]
        query, fields = dict(parse_qsl(url.query)), json.loads(body) if body else None
        operation.check_request(query, fields)
        assert not body or headers["Content-Type"].startswith("application/json")
        page = int(query.pop("page", 1)), min(int(query.pop("per_page", 30)), 100)
        status, extra = 201 if method == "POST" else 200, {}
        try:
            self._admit(method, url, headers, named)
            given = handler(self, **named, **query, **(fields or {}))
            given, extra = _paged(given, url, *page)
        except Refusal as refusal:
            status, given, extra = refusal.status, {"message": refusal.message}, refusal.headers
        always = {"Content-Type": "application/json; charset=utf-8"}
        always |= {"X-RateLimit-Remaining": "4999", "X-RateLimit-Reset": "4102444800"}
        always |= {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
        return status, always | extra, json.dumps(operation.reply(status, given)).encode()

    def _admit(self, method, url, headers, named):
        if self.fault:
            self.fault(url.path)
        if headers.get("Authorization", "").split()[-1:] != [TOKEN]:
            raise Refusal(401, "Bad credentials")
        if "owner" in named:
            name = named["name"] = f"{named.pop('owner')}/{named.pop('repo')}"
            if name == self.former_name:
                moved = {"Location": url.geturl().replace(name, self.name, 1)}
                raise Refusal(301 if method == "GET" else 307, "Moved", moved)
            if name not in (self.name, f"{self.login}/app"):
                raise Refusal(404)

    def _may_push(self, name):
        return name != self.name or self.roles.get(self.login) in ("write", "maintain", "admin")

    def _said(self, kind, number):
        return [said for *where, said in self.said if where == [kind, int(number)]]

    @route("GET", "/user")
    def user(self):
        return {"login": self.login}

    @route("GET", "")
    def repository(self, name):
        may = {"pull": True, "push": self._may_push(name), "admin": False}
        return {"full_name": name, "default_branch": "trunk", "private": True, "permissions": may}

    @route("GET", "/pulls")
    def listed(self, name, head, state="open"):
        found = [p for p in self.pulls[::-1] if p["head"]["label"] == head]
        found = [self.pull(name, p["number"]) for p in found if state in ("all", p["state"])]
        return [{k: v for k, v in pull.items() if k != "mergeable"} for pull in found]

    @route("POST", "/pulls")
    def open(self, name, head, base, **fields):
        owner, _, branch = head.rpartition(":")
        label = f"{owner or name.partition('/')[0]}:{branch}"
        if branch not in self.heads or self.listed(name, label):
            raise Refusal(422, "Validation Failed")
        number, home = len(self.pulls) + 1, {"full_name": f"{owner}/app" if owner else name}
        pull = {"number": number, "html_url": f"http://{HOST}/{name}/pull/{number}", **fields}
        pull |= {"head": {"label": label, "ref": branch, "repo": home}, "base": {"ref": base}}
        self.pulls.append(pull | {"state": "open", "mergeable": True})
        return self.pull(name, number)

    @route("GET", "/pulls/{pull_number}")
    def pull(self, name, pull_number):
        if int(pull_number) > len(self.pulls):
            raise Refusal(404)
        pull = self.pulls[int(pull_number) - 1]
        if pull["state"] == "open":
            pull["head"]["sha"] = self.heads[pull["head"]["ref"]]
        return pull

    @route("PATCH", "/pulls/{pull_number}")
    def update(self, name, pull_number, base=None, **fields):
        pull = self.pull(name, pull_number)
        pull |= fields | ({"base": {"ref": base}} if base else {})
        return pull

    @route("GET", "/commits/{ref}/status")
    def combined(self, name, ref):
        latest = {status["context"]: status for commit, status in self.statuses if commit == ref}
        return {"sha": ref, "statuses": list(latest.values())}

    @route("GET", "/commits/{ref}/check-runs")
    def check_runs(self, name, ref):
        """As if each were of another suite, so that none supersedes another."""
        return {"check_runs": [run for run in self.runs[::-1] if run["head_sha"] == ref]}

    @route("GET", "/actions/jobs/{job_id}/logs")
    def log(self, name, job_id):
        if self.logs.get(job_id) is None:
            raise Refusal(410, "Gone")
        raise Refusal(302, "Found", {"Location": f"http://logs.localhost/{job_id}?sig=hush"})

    @route("GET", "/issues/{issue_number}/comments")
    def comments(self, name, issue_number):
        return self._said("comment", issue_number)

    @route("POST", "/issues/{issue_number}/comments")
    def comment(self, name, issue_number, body):
        return self.say("comment", int(issue_number), self.login, body)

    @route("GET", "/pulls/{pull_number}/reviews")
    def reviews(self, name, pull_number):
        return self._said("review", pull_number)

    @route("GET", "/pulls/{pull_number}/comments")
    def on_lines(self, name, pull_number):
        return self._said("line", pull_number)

    @route("GET", "/collaborators/{username}/permission")
    def permission(self, name, username):
        if not self._may_push(name):
            raise Refusal(403, "Must have push access to view collaborator permission.")
        if not (role := self.roles.get(username)):
            raise Refusal(404)
        base = {"maintain": "write", "triage": "read"}.get(role, role)
        return {"permission": base, "role_name": role}

    @route("GET", "/branches/{branch}")
    def branch(self, name, branch):
        if branch not in self.heads:
            raise Refusal(404)
        by_rule = branch in self.protected
        return {"protected": by_rule or branch in self.rules, "protection": {"enabled": by_rule}}

    @route("GET", "/rules/branches/{branch}")
    def rules_of(self, name, branch):
        return [{"type": rule, "ruleset_id": 7} for rule in self.rules.get(branch, [])]

    @route("GET", "/rulesets/{ruleset_id}")
    def ruleset(self, name, ruleset_id):
        return {"id": int(ruleset_id), "current_user_can_bypass": self.bypass}


def _paged(given, url, page, size):
    key = next(
        (k for k in ("statuses", "check_runs") if isinstance(given, dict) and k in given), ""
    )
    if not isinstance(items := given[key] if key else given, list):
        return given, {}
    part = items[(page - 1) * size : page * size]
    following = url._replace(query=urlencode(dict(parse_qsl(url.query)) | {"page": page + 1}))
    link = {"Link": f'<{following.geturl()}>; rel="next"'} if page * size < len(items) else {}
    return given | {key: part, "total_count": len(items)} if key else part, link


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        github = self.server.github
        try:
            status, headers, body = github.answer(
                self.command, self.path, self.headers, self.body()
            )
        except Exception as error:
            github.violations.append(f"{self.command} {self.path}: {error!r:.2000}")
            status, headers, body = 400, {}, b""
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_CONNECT = handle_request

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        whole = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            whole += chunk
        return whole

    def log_message(self, *args):
        pass
