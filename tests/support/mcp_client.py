"""The SDK's own client, on a real `midwatch mcp`, for tests that are not async."""

import json
from contextlib import contextmanager
from shutil import which

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Tools:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def begin(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def texts(self, tool, *, error=False, **arguments):
        result = self.begin(tool, **arguments).result()
        assert result.is_error == error, result.content
        return [block.text for block in result.content]

    def json(self, tool, **arguments):
        return json.loads(self.texts(tool, **arguments)[0])

    def refusal(self, tool, **arguments):
        return self.texts(tool, error=True, **arguments)[0]

    def goal(self):
        return self.json("status", goal="g")["goals"][0]


@contextmanager
def connected(project, env=None, cwd=None):
    server = StdioServerParameters(
        command=which("midwatch", path=project.env["PATH"]),
        args=["mcp"],
        env=project.env | (env or {}),
        cwd=cwd or project.repo,
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Tools(portal, client)
