"""Each forge as its contract meets it: one repository, and what other people do there.

`owner` has the token, `colleague` may write, `robot` may read and `stranger` has no role.
"""

import os
import re
import threading
import urllib.request
from contextlib import contextmanager
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from midwatch.forge.gitea import Gitea
from midwatch.forge.github import GitHub
from midwatch.forge.remotes import Site
from support.gitea import PASSWORD
from support.github_server import HOST, GitHubServer, Refusal
from support.project import need


class OnGitHub:
    page, bot = 100, "ci[bot]"

    def __init__(self, project):
        folder = project.scratch / "bin"
        folder.mkdir()
        (folder / "gh").symlink_to(need("gh"))
        self.server = GitHubServer()
        self.server.roles |= {"colleague": "write", "robot": "read"}
        project.env |= self.server.env | {"PATH": f"{folder}:{project.env['PATH']}"}
        self.forge = GitHub(project.repo, Site(HOST, "acme/app", "http"), None)

    def finish(self):
        self.server.close()
        assert self.server.violations == []

    def push(self, branch):
        heads = self.server.heads
        heads[branch] = sha1(f"{branch} {heads}".encode()).hexdigest()
        return heads[branch]

    def close(self, number):
        self.server.pulls[number - 1]["state"] = "closed"

    def merge(self, number):
        self.server.pulls[number - 1] |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}
        del self.server.heads[self.server.pulls[number - 1]["head"]["ref"]]

    def conflict(self, number):
        self.server.pulls[number - 1]["mergeable"] = False

    def written(self, number):
        pull = self.server.pulls[number - 1]
        return pull["title"], pull["body"], pull["draft"]

    def status(self, commit, state, name, description=""):
        status = {"context": name, "state": state, "description": description}
        self.server.statuses.append((commit, status))

    def comment(self, text, by="colleague"):
        self.server.say("comment", 1, by, text)

    def review(self, text, *lines, by="colleague", event="REQUEST_CHANGES"):
        state = {"REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}.get(event, event)
        review = self.server.say("review", 1, by, text, state=state)
        for path, line, said in lines:
            where = {"path": path, "line": line, "pull_request_review_id": review["id"]}
            self.server.say("line", 1, by, said, **where)
        return review

    def reply(self, review, line, by):
        self.review("", line, by=by, event="COMMENT")

    def dismiss(self, review):
        review["state"] = "DISMISSED"

    def protect(self, branch):
        self.server.rules[branch] = ["pull_request"]

    def log_in(self, how):
        if how == "reader":
            self.server.login = "robot"
        elif how == "weak":
            self.server.scopes = "read:org"
        else:
            os.environ["GH_TOKEN"] = {"wrong": "not-the-token", "none": ""}[how]

    @contextmanager
    def answering(self, status, headers):
        """A forge that gives this to every request. Without a status, nothing listens."""

        def refuse(path):
            raise Refusal(status, "Come back later", headers)

        self.server.fault = refuse
        if status is None:
            self.server.close()
        yield self.forge


class OnGitea:
    page, bot = 5, None

    def __init__(self, project, gitea):
        self._project, self._gitea, self._hosted = project, gitea, gitea.host(project)
        self._hosted.call("PUT", "collaborators/robot", {"permission": "read"})
        self.forge = Gitea(gitea.url, self._hosted.path)
        for name in ("close", "status", "comment", "review"):
            setattr(self, name, getattr(self._hosted, name))

    def finish(self):
        pass

    def push(self, branch):
        project = self._project
        commit = project.commit({"a.txt": f"{project.git('rev-parse', 'HEAD')}\n{branch}\nend\n"})
        project.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return commit

    def merge(self, number):
        self._hosted.merge(number, delete_branch_after_merge=True)

    def conflict(self, number):
        self._hosted.push("trunk", {"a.txt": "theirs\n"})

    def written(self, number):
        pull = self._hosted.call("GET", f"pulls/{number}")
        return pull["title"].removeprefix("WIP: "), pull["body"], pull["draft"]

    def reply(self, review, line, by):
        """As in a browser, since the API has no way to."""
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        browser, url = urllib.request.build_opener(*handlers), self._gitea.url

        def submit(page, action, **fields):
            with browser.open(f"{url}/{page}") as shown:
                fields["_csrf"] = re.search(r"csrfToken: '(.*?)'", shown.read().decode())[1]
            browser.open(f"{url}/{action}", urlencode(fields).encode()).close()

        submit("user/login", "user/login", user_name=by, password=PASSWORD)
        pull = f"{self._hosted.path}/pulls/1"
        where = {"path": line[0], "line": line[1], "side": "proposed", "origin": "timeline"}
        where |= {"reply": review["id"], "single_review": "true"}
        submit(pull, f"{pull}/files/reviews/comments", content=line[2], **where)

    def dismiss(self, review):
        self._hosted.call("POST", f"pulls/1/reviews/{review['id']}/dismissals", {"message": "No"})

    def protect(self, branch):
        self._hosted.call("POST", "branch_protections", {"rule_name": "midwatch/**"})

    def log_in(self, how):
        weak = how == "weak" and self._gitea.token("owner", "read:repository", "read:issue")
        tokens = {"reader": self._gitea.tokens["robot"], "wrong": "0" * 40, "none": ""}
        os.environ["GITEA_TOKEN"] = weak or tokens[how]

    @contextmanager
    def answering(self, status, headers):
        """Gitea limits no rate itself. That, like a 502, is from a proxy in front of it."""

        class Proxy(BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers["Content-Length"] or 0))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

            do_POST = do_GET

        with ThreadingHTTPServer(("127.0.0.1", 0), Proxy, bind_and_activate=False) as server:
            server.server_bind()
            if status:
                server.server_activate()
                threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield Gitea(f"http://127.0.0.1:{server.server_port}", self._hosted.path)
            finally:
                if status:
                    server.shutdown()
