"""A real Gitea on loopback, and the people who use it."""

import base64
import itertools
import json
import os
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from support.project import need, wait_for

PROGRAM = Path(__file__).parents[2] / ".tools/gitea/bin/gitea"
PASSWORD = "a password for tests"
PEOPLE = ("owner", "colleague", "stranger", "robot")
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 5
[queue]
TYPE = channel
; A channel is quicker, but a race in it can leave a pull request being checked for ever.
[queue.pr_patch_checker]
TYPE = level
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self._folder = f"http://127.0.0.1:{port}", folder
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        self._argv = [need(str(PROGRAM)), "--config", str(folder / "app.ini")]
        self._env = {"PATH": f"{PROGRAM.parent}:/usr/bin:/bin", "HOME": str(folder)}
        self._env["USER"] = os.environ.get("USER", "gitea")
        self._numbers = itertools.count(1)
        self._command("migrate")
        for name in PEOPLE:
            login = ("--username", name, "--password", PASSWORD, "--email", f"{name}@example.com")
            self._command("admin", "user", "create", *login, "--must-change-password=false")
        self.start()
        self.tokens = {name: self.token(name, "all") for name in PEOPLE}

    def _command(self, *args):
        done = subprocess.run([*self._argv, *args], env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        with (self._folder / "output").open("ab") as log:
            self._process = subprocess.Popen(
                [*self._argv, "web"], env=self._env, stdout=log, stderr=log
            )
        wait_for(self._is_up, "Gitea to start")

    def _is_up(self):
        assert self._process.poll() is None, (self._folder / "output").read_text()
        with suppress(OSError):
            return self._request("GET", "version", {}, None)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def token(self, name, *scopes):
        login = base64.b64encode(f"{name}:{PASSWORD}".encode()).decode()
        wanted = {"name": f"token {next(self._numbers)}", "scopes": scopes}
        headers = {"Authorization": f"Basic {login}"}
        return self._request("POST", f"users/{name}/tokens", headers, wanted)["sha1"]

    def call(self, method, path, body=None, by="owner"):
        return self._request(method, path, {"Authorization": f"token {self.tokens[by]}"}, body)

    def _request(self, method, path, headers, body):
        data = None if body is None else json.dumps(body).encode()
        headers |= {"Content-Type": "application/json"}
        url = urllib.parse.urljoin(f"{self.url}/api/v1/", path)
        request = urllib.request.Request(url, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def host(self, project):
        """Give the project a public repository here, as its `origin`, and the owner's token."""
        return Hosted(self, project, f"repo{next(self._numbers)}")


class Hosted:
    """One repository. `colleague` may write to it, and `stranger` and `robot` may not."""

    def __init__(self, gitea, project, name):
        self.gitea, self._project, self.path = gitea, project, f"owner/{name}"
        gitea.call("POST", "user/repos", {"name": name, "default_branch": "trunk"})
        self.call("PUT", "collaborators/colleague", {"permission": "write"})
        self.url = f"{gitea.url}/{self.path}.git"
        logins = project.base / "home/.git-credentials"
        logins.write_text(gitea.url.replace("//", "//owner:" + PASSWORD.replace(" ", "%20") + "@"))
        project.git("config", "--global", "credential.helper", "store")
        project.git("remote", "add", "origin", self.url)
        project.git("push", "-q", "-u", "origin", "trunk")
        project.env["GITEA_TOKEN"] = gitea.tokens["owner"]
        wait_for(lambda: not gitea.call("GET", f"repos/{self.path}")["empty"], "the first push")

    def call(self, method, path, body=None, by="owner"):
        return self.gitea.call(method, f"repos/{self.path}/{path}", body, by)

    def pulls(self):
        """Oldest first."""
        pages = (self.call("GET", f"pulls?state=all&page={n}") for n in itertools.count(1))
        found = [pull for page in itertools.takewhile(bool, pages) for pull in page]
        return sorted(found, key=lambda pull: pull["number"])

    def head(self, number=1):
        return self.call("GET", f"pulls/{number}")["head"]["sha"]

    def comments(self, number=1):
        return [each["body"] for each in self.call("GET", f"issues/{number}/comments")]

    def comment(self, text, by="colleague", number=1):
        return self.call("POST", f"issues/{number}/comments", {"body": text}, by)

    def review(self, text, *lines, by="colleague", event="REQUEST_CHANGES", number=1):
        """Each of `lines` is a path, a line and a comment."""
        comments = [{"path": p, "new_position": line, "body": said} for p, line, said in lines]
        body = {"body": text, "event": event, "comments": comments}
        return self.call("POST", f"pulls/{number}/reviews", body, by)

    def status(self, commit, state, name="ci", description=""):
        body = {"state": state, "context": name, "description": description}
        self.call("POST", f"statuses/{commit}", body)

    def merge(self, number=1, how="squash", **options):
        def is_merged():  # refused while Gitea still checks for conflicts
            with suppress(urllib.error.HTTPError):
                return not self.call("POST", f"pulls/{number}/merge", {"Do": how, **options})

        wait_for(is_merged, f"pull request {number} to be mergeable")

    def close(self, number=1):
        self.call("PATCH", f"pulls/{number}", {"state": "closed"})

    def push(self, branch, files):
        """Somebody else's commit on a branch."""
        project, clone = self._project, self._project.scratch / "their clone"
        if not clone.exists():
            project.git("clone", "-q", self.url, str(clone))
        project.git("fetch", "-q", "origin", cwd=clone)
        project.git("checkout", "-q", "--detach", f"origin/{branch}", cwd=clone)
        for name, text in files.items():
            (clone / name).write_text(text)
        project.git("add", "-A", cwd=clone)
        project.git("commit", "-q", "-m", "Their change", cwd=clone)
        project.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}", cwd=clone)
        return project.git("rev-parse", "HEAD", cwd=clone)

    def fail_an_action(self, lines):
        """Play a runner of Gitea Actions, which takes the next job and fails it with this log."""
        gitea, login = self.gitea, {}

        def call(method, **body):
            path = f"/api/actions/runner.v1.RunnerService/{method}"
            return gitea._request("POST", path, dict(login), body)

        token = self.call("POST", "actions/runners/registration-token")["token"]
        runner = call("Register", name="runner", token=token, labels=["here"])["runner"]
        login |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        task = wait_for(lambda: call("FetchTask").get("task"), "a job", pause=0.5)["id"]
        rows = [{"time": "2026-01-01T00:00:00Z", "content": line} for line in lines]
        call("UpdateLog", taskId=task, index=0, rows=rows, noMore=True)
        call("UpdateTask", state={"id": task, "result": "RESULT_FAILURE"})

    def read(self, branch, path):
        self._project.git("fetch", "-q", "origin")
        return self._project.git("show", f"origin/{branch}:{path}")


@contextmanager
def running(folder):
    gitea = Gitea(folder)
    try:
        yield gitea
    finally:
        gitea.stop()
