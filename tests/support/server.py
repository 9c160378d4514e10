"""`midwatch serve` for a project, and a plain client for it."""

import http.client
import json
import re
import signal
from contextlib import closing, contextmanager
from dataclasses import dataclass

from support.project import wait_for

TOKEN = "a-token-for-tests-0123456789"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    """Started at once, on a free port. The `project` fixture ends it. `token=None` is random."""

    def __init__(self, project, *args, token=TOKEN, cwd=None, env=None, command=("serve",)):
        self.project, self._args, self._cwd = project, args, cwd
        self._env = ({"MIDWATCH_TOKEN": token} if token else {}) | (env or {})
        self.port, self._command = 0, command
        self.start()

    def start(self):
        """After `stop`, on the same port."""
        args = (*self._command, "--port", str(self.port), *self._args)
        self.process = self.project.start(*args, env=self._env, cwd=self._cwd)

        def printed():
            assert self.process.poll() is None, self.process.logs[1].read_text()
            return re.search(r"((http://\S+:(\d+))/\?token=(\S+))\n", out.read_text())

        out = self.process.logs[0]
        self.link, self.url, port, self.token = wait_for(printed, "the link").groups()
        self.port = int(port)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.project.finish(self.process, None if number == signal.SIGKILL else 0)

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def open(self, method, path, body=None, headers=None, token=True):
        """A dictionary is sent as JSON. A redirect is not followed."""
        bearer = {"Authorization": f"Bearer {self.token}"} if token else {}
        data = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method, path, data, bearer | (headers or {}))
            with connection.getresponse() as response:
                yield response

    def request(self, *args, **options):
        with self.open(*args, **options) as response:
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path, status=200):
        return self._json(self.request("GET", path), status)

    def post(self, path, body=None, status=200):
        return self._json(self.request("POST", path, body), status)

    def launch(self, **fields):
        """Start the goal `g` in the server's own repository."""
        repo = self.get("/api/repositories")["repositories"][0]["id"]
        goal = {"repo": repo, "objective": "Do the work", "goal": "g", "checks": ["true"]}
        return self.post("/api/goals", goal | fields)

    def _json(self, reply, status):
        assert reply.status == status, reply.text
        return reply.json


def messages(response):
    """The messages of an event stream that have data, each as a dictionary of its fields."""
    fields = {}
    for line in response:
        if line.strip():
            name, _, value = line.decode().rstrip("\n").partition(": ")
            fields[name] = value
        else:
            if "data" in fields:
                yield fields | {"data": json.loads(fields["data"])}
            fields = {}
