"""A real Temporal server on loopback, a bare remote, and nodes with homes of their own."""

import json
import os
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support.project import wait_for

TEMPORAL = Path(__file__).parents[2] / ".tools/temporal/bin/temporal"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder):
        if not TEMPORAL.exists():
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing("temporal is not installed: run `make test-real`")
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.start()

    def start(self):
        options = ["--headless", "--ip", "127.0.0.1", "--port", str(self.port)]
        with (self.folder / "temporal.log").open("ab") as log:
            self.process = subprocess.Popen(
                [TEMPORAL, "server", "start-dev", *options, "--db-filename", "temporal.db"],
                cwd=self.folder,
                env={"HOME": str(self.folder)},
                stdout=log,
                stderr=log,
            )
        wait_for(self._is_up, "the Temporal server")

    def _is_up(self):
        """Asking costs a large program's start, so the port is tried first."""
        with socket.socket() as probe:
            listens = probe.connect_ex(("127.0.0.1", self.port)) == 0
        return listens and self.ask("workflow", "count").returncode == 0

    def ask(self, *args):
        argv = [TEMPORAL, *args, "--address", self.address]
        return subprocess.run(argv, env={"HOME": str(self.folder)}, capture_output=True, text=True)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Node:
    def __init__(self, fleet, label, args, agents, env):
        self._project, self._fleet, self._args = fleet.project, fleet, ["--name", label, *args]
        self.folder = fleet.project.base / f"node {label}"
        self.home = self.folder / "state"
        self.folder.mkdir()
        (self.folder / "midwatch.toml").write_text(agents)
        self.env = {"MIDWATCH_HOME": str(self.home), "HOME": str(self.folder), "NODE": label} | env
        self.start()

    def start(self, env=None):
        args = ["node", "--temporal", self._fleet.server.address, *self._args]
        self.process = self._project.start(*args, cwd=self.folder, env=self.env | (env or {}))

        def ready():
            assert self.process.poll() is None, self.said
            return re.search(r"(\S+) is ready", self.said)

        self.name = wait_for(ready, "the node")[1]

    def restart(self):
        self.process.kill()
        self.process.wait()
        self.start()

    def signal_all(self, number):
        """The whole machine: the node, its keepers and their agents."""
        reached = set()
        while found := set(self.processes()) - reached:
            for process in found:
                with suppress(psutil.Error):
                    process.send_signal(number)
            reached |= found

    def processes(self):
        found = []
        for process in self._project.processes():
            with suppress(psutil.Error):
                if process.environ().get("NODE") == self.env["NODE"]:
                    found.append(process)
        return found

    @property
    def said(self):
        return "".join(log.read_text() for log in self.process.logs)


class Fleet:
    def __init__(self, project):
        self.project, self.server = project, Server(project.base)
        self.remote = project.base / "remote.git"
        project.git("init", "-q", "--bare", self.remote)
        project.git("remote", "add", "origin", self.remote)

    def agent(self, *scripts, config="", fleet=""):
        """As `Project.agent`. A script finds the label of its node in $NODE."""
        table = f'[fleet]\ntemporal = "{self.server.address}"\n{fleet}'
        self.project.agent(*scripts, config=f"{config}\n{table}")

    def node(self, label, *args, agents=None, env=None):
        """`agents` is its own configuration; by default it has the scripted agent."""
        program = json.dumps(str(self.project.scratch / "agent"))
        scripted = f"[agents.scripted]\ncommand = [{program}]\n"
        return Node(self, label, args, scripted if agents is None else agents, env or {})

    def refs(self):
        return self.project.git("for-each-ref", "--format=%(refname)", cwd=self.remote).split()

    def history(self, key):
        return self.server.ask("workflow", "show", "-w", key, "-o", "json").stdout

    def workflows(self):
        listed = json.loads(self.server.ask("workflow", "list", "-o", "json").stdout)
        return [each["execution"]["workflowId"] for each in listed]
