import re
import signal
import socket
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from midwatch.web.access import Access
from midwatch.web.app import create_app
from support.server import TOKEN, Server

pytestmark = pytest.mark.slow


def cookie_of(server):
    reply = server.request("GET", f"/?token={server.token}", token=False)
    assert (reply.status, reply.headers["location"]) == (303, "/")
    return {"Cookie": reply.headers["set-cookie"].partition(";")[0]}


def status(server, headers, method="GET", path="/api/goals", token=False):
    return server.request(method, path, headers=headers, token=token).status


def test_no_route_is_open_but_the_schema_and_static_files(project):
    server, opened, walked = Server(project), set(), set()
    wrong = [
        {},
        {"Authorization": "Bearer"},
        {"Authorization": f"Bearer {TOKEN[:-1]}"},
        {"Authorization": "Bearer é"},
        {"Authorization": f"Basic {TOKEN}"},
        {"Cookie": f"midwatch-{server.port}=; midwatch=x", "Origin": server.url},
    ]
    for route in iter_route_contexts(create_app(Access(TOKEN), Path()).routes):
        path = re.sub(r"\{.*?\}", "g", route.path)
        walked.add(route.path)
        for method in route.methods or ["GET"]:
            if {status(server, headers, method, path) for headers in wrong} != {401}:
                opened.add(path)
    assert walked >= {
        path.replace("{id}", "{id:path}") for path in server.get("/openapi.json")["paths"]
    }
    assert {path for path in opened if not path.startswith("/static/")} == {"/openapi.json"}
    assert status(server, {}, path=f"/api/goals?token={TOKEN}") == 401
    assert status(server, {}, path="/static/../api/goals") == 404
    assert status(server, {}, path="/docs", token=True) == 404

    page = server.request("GET", "/?token=old", headers={"Accept": "text/html"}, token=False)
    assert page.status == 401 and "<h1>" in page.text and "set-cookie" not in page.headers
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert "Bearer" in server.request("GET", "/api/goals", token=False).json["error"]


def test_the_link_gives_a_cookie_that_outlives_a_restart_and_stays_out_of_logs(project):
    server = Server(project)
    given = server.request("GET", f"/?token={TOKEN}", token=False).headers["set-cookie"]
    assert given.startswith(f"midwatch-{server.port}=") and TOKEN not in given
    assert "HttpOnly" in given and "SameSite=lax" in given
    cookie = cookie_of(server)
    said = server.stop(signal.SIGINT)
    assert said.stdout.count(TOKEN) == 1 and not said.stderr
    server.start()
    assert status(server, cookie) == 200

    def action(**headers):
        return status(server, cookie | headers, "POST", "/api/goals/g/start")

    assert action(Origin=server.url) == 404
    assert action() == action(Origin="null") == action(Origin="http://127.0.0.1:1") == 403


def test_a_random_token_is_new_at_each_start(project):
    server = Server(project, token=None, cwd=project.scratch)
    first, cookie = server.token, cookie_of(server)
    server.restart()
    assert len(first) >= 32 and server.token != first
    assert status(server, cookie) == 401
    assert server.get("/api/repositories") == {"repositories": []}


def test_the_host_is_checked_and_a_forwarded_port_works(project):
    server = Server(project)
    for host in ("example.com", "localhost.example.com", "192.0.2.1", "a@localhost", "[::", ""):
        assert status(server, {"Host": host}, token=True) == 400, host
    for host in ("LOCALHOST:9000", "[::1]:9000", "127.0.0.1"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert status(server, headers, token=True) == 200, host
    wider = Access(TOKEN, ("localhost", "box"), any_address=True)
    assert wider.takes("192.0.2.1") and wider.takes("box") and not wider.takes("example.com")


def test_another_address_than_loopback_gets_a_warning(project):
    server = Server(project, "--host", "0.0.0.0", token=None)
    assert server.url.startswith("http://127.0.0.1:")
    assert status(server, {"Host": socket.gethostname()}, token=True) == 200
    assert status(server, {"Host": "example.com"}, token=True) == 400
    assert re.search("Warning: .* must be localhost, .* any IP address", server.stop().stderr)


def test_a_large_body_is_refused_with_or_without_a_length(project):
    server, large = Server(project), b" " * 1_000_001
    for body in (large, iter([large[:500_000], large[500_000:]])):
        assert "1 MB" in server.post("/api/pause", body, 413)["error"]
    server.post("/api/pause", b'{"id": "g"}'.ljust(1_000_000), 404)


@pytest.mark.parametrize("fault", ["port", "token"])
def test_a_server_that_cannot_start_says_why(project, fault):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        env = {"MIDWATCH_TOKEN": "two words"} if fault == "token" else {}
        done = project.midwatch("serve", "--port", str(taken.getsockname()[1]), env=env, code=2)
    assert {"port": "it is taken", "token": "MIDWATCH_TOKEN must"}[fault] in done.stderr
