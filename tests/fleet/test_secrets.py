"""What is a machine's own stays on it."""

import base64
import json
import re
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from support.project import wait_for
from support.tokens import TOKENS, assert_nowhere, seen


def history(fleet):
    """Every event of every workflow, with its payloads decoded."""
    listed = json.loads(fleet.server.ask("workflow", "list", "-o", "json").stdout)
    ids = [each["execution"]["workflowId"] for each in listed]
    text = "".join(fleet.server.ask("workflow", "show", "-o", "json", "-w", i).stdout for i in ids)
    payloads = re.findall(r'"data":\s*"([^"]+)"', text)
    inner = b"".join(map(base64.b64decode, payloads)).decode()
    journals = re.findall(r'"journal":"([^"]+)"', inner)
    return text + inner + b"".join(map(base64.b64decode, journals)).decode()


def objects(fleet):
    """All that was ever pushed, also what no ref leads to any more."""
    argv = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(argv, cwd=fleet.remote).decode(errors="replace")


@pytest.mark.parametrize("source", ["folder", "clone"])
def test_env_values_and_included_files_are_the_nodes_own(project, fleet, source):
    project.commit({".gitignore": ".env\n"})
    project.write({".env": "DB_PASSWORD=file-of-the-controller\n"})
    script = 'env > "$SCRATCH/env"; cat .env > "$SCRATCH/included"; echo "$MY_TOKEN"; cat .env'
    fleet.agent(f"{script}; echo visible-work > work", config='include = [".env"]')
    with (project.repo / "midwatch.toml").open("a") as config:
        config.write('env = { MY_TOKEN = "value-of-the-controller" }\n')
    own = project.base / "own"
    project.git("clone", "-q", project.repo, own) if source == "clone" else own.mkdir()
    (own / ".env").write_text("DB_PASSWORD=file-of-the-node\n")
    program = json.dumps(str(project.scratch / "agent"))
    agents = f'[agents.scripted]\ncommand = [{program}]\nenv.MY_TOKEN = "value-of-the-node"\n'
    settings = {"TEMPORAL_GRPC_META_AUTHORIZATION": "header-of-the-fleet"}
    fleet.node("a", "--include-from", str(own), agents=agents, env=settings)
    project.run(check='cat .env && env > "$SCRATCH/check-env"', env=settings)
    assert "MY_TOKEN=value-of-the-node" in project.lines("env")
    assert project.lines("included") == ["DB_PASSWORD=file-of-the-node"]
    assert not [v for v in project.lines("env") + project.lines("check-env") if "TEMPORAL_" in v]
    said, pushed = history(fleet), objects(fleet)
    assert "Do the work" in said and "DB_PASSWORD" in said and "visible-work" in pushed
    assert re.findall(r"(?:file|value|header)-of-the-\w+", said + pushed) == []


def test_a_nodes_forge_tokens_reach_no_job_of_a_goal_that_uses_a_forge(project, fleet):
    fleet.agent('env | tee "$SCRATCH/turn"; touch work')
    fleet.node("a", env=TOKENS)
    project.run("--pr", check='env | tee "$SCRATCH/check"', env=TOKENS)
    assert seen(project, "turn") == seen(project, "check") == {}
    assert not any(map((history(fleet) + objects(fleet)).count, TOKENS.values()))
    assert_nowhere(project)


def test_the_login_in_the_remotes_url_stays_with_the_controller(project, fleet):
    """The URL is rewritten for the controller alone, so the node's git is refused."""

    class Refusing(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Refusing) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        public = f"http://127.0.0.1:{host.server_port}/r.git"
        url = public.replace("//", "//me:hunter2-login@")
        project.git("remote", "set-url", "origin", url)
        fleet.agent('env > "$SCRATCH/env"; touch work')
        refused = project.run(code=2).stderr
        assert f"The git remote {public} cannot be used" in refused
        project.git("config", f"url.{fleet.remote}.insteadOf", url)
        node = fleet.node("a")
        run = project.start(*project.run_args())
        told = f"On the node {node.name}: The git remote {public}"
        wait_for(lambda: told in " ".join(run.logs[0].read_text().split()), "the message")
        fixed = ("config", "--file", node.folder / ".gitconfig")
        project.git(*fixed, f"url.{fleet.remote}.insteadOf", public)
        done = project.finish(run)
        host.shutdown()
    assert project.launches == ["g/t1/1"]
    seen = [refused, done.stdout, node.said, history(fleet), objects(fleet), *project.lines("env")]
    assert public in history(fleet) and "hunter2" not in "".join(seen)
