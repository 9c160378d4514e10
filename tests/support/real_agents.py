"""The pinned Codex and Claude Code, in a scratch home, able to reach only the scripted model."""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import psutil
import pytest

from midwatch.core.jobs import Fence, Halt, Launch, Steer, Stop, TurnJob
from midwatch.core.observations import Activity, Captured, Delivered, Failed, Opened, Reported, Used
from midwatch.core.results import Role
from midwatch.core.settings import Agent, Permissions, Preparation
from midwatch.executor.local import LocalExecutor
from midwatch.system.home import Home
from support.project import wait_for

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1

CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true  # the whole test may be under /tmp

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
"""


def binary(kind):
    """The program in the pinned package. PATH is never searched."""
    if kind == "codex" and find_spec("codex_cli_bin"):
        from codex_cli_bin import bundled_codex_path

        return str(bundled_codex_path())
    if kind == "claude" and (package := find_spec("claude_agent_sdk")):
        return str(Path(package.origin).parent / "_bundled" / "claude")
    missing = f"the pinned {kind} is not installed: run `make test-all`"
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)


@contextmanager
def loopback_only():
    """`unshare -n` for this thread and for all that it starts, where that is allowed."""
    if sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as outside:
        # Leave only if there is a way back.
        if libc.setns(outside.fileno(), _CLONE_NEWNET) or libc.unshare(_CLONE_NEWNET):
            yield
            return
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


class RealAgent:
    binary = staticmethod(binary)

    def __init__(self, kind, project, model):
        self.kind, self.project, self.model = kind, project, model
        self.command = [self.binary(kind)]
        self.home = Path(project.env["HOME"])
        # Where there is no namespace, the scripted server is the proxy, and it forwards nothing.
        self.env = {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        if kind == "codex":
            self.config = self.home / ".codex" / "config.toml"
            self.config.parent.mkdir()
            self.config.write_text(CODEX_CONFIG.format(url=model.url))
            self.env["SCRIPTED_API_KEY"] = "dummy"
        elif kind == "claude":
            self.env |= {
                "ANTHROPIC_BASE_URL": model.url,
                "ANTHROPIC_API_KEY": "dummy",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_TELEMETRY": "1",
                "DISABLE_AUTOUPDATER": "1",
            }
        self.executor = LocalExecutor(Home(project.home), {kind: self.env})
        self._turns = 0

    def no_retries(self):
        if self.kind == "codex":
            with self.config.open("a") as file:
                file.write("request_max_retries = 0\nstream_max_retries = 0\n")
        else:
            self.env["CLAUDE_CODE_MAX_RETRIES"] = "0"

    def toml(self):
        """The configuration that makes this agent the worker of `midwatch run`."""
        return f'[roles]\nworker = "{self.kind}"\n{self.entry()}'

    def entry(self):
        env = ", ".join(f"{name} = {json.dumps(value)}" for name, value in self.env.items())
        command = json.dumps(self.command, ensure_ascii=False)
        return f"[agents.{self.kind}]\ncommand = {command}\nenv = {{ {env} }}\n"

    def onboard(self):
        """What a user has answered once in the agent's own interface, about this worktree."""
        repo = str(self.project.home / "goals/g/worktrees/work-1")
        if self.kind == "codex":
            trust = f'[projects."{repo}"]\ntrust_level = "trusted"\n'
            self.config.write_text(self.config.read_text() + trust)
        else:
            done = {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy"]},
                "projects": {repo: {"hasTrustDialogAccepted": True}},
            }
            (self.home / ".claude.json").write_text(json.dumps(done))

    def start(self, *replies, brief="Do the work", resume=None, **options):
        """Start a turn through the executor, with these replies added to the model's script."""
        self.model.script(*replies)
        self._turns += 1
        key = f"g/turn-{self._turns}"
        permissions = Permissions(options.pop("permissions", "workspace"))
        agent = Agent(self.kind, self.kind, self.command, options.pop("model", None), permissions)
        base, limit = self.project.git("rev-parse", "HEAD"), options.pop("time_limit", 80)
        ids = options.pop("session", str(uuid4())), 1, options.pop("delivery", str(uuid4()))
        job = TurnJob(
            key=key,
            goal="g",
            git_dir=str(self.project.repo / ".git"),
            checkout=str(self.project.repo),
            worktree=options.pop("worktree", "work-1"),
            port=20_000,
            preparation=Preparation(),
            setup_time=60,
            grace=20,
            fence=Fence(key, *ids),
            role=Role(options.pop("role", "worker")),
            task="g/t1",
            title="The work",
            launch=Launch(agent, base, None, resume, limit, **options.pop("launch", {})),
            brief=brief,
        )
        assert not options
        turn = Turn(self, job)
        with patch.dict(os.environ, self.project.env, clear=True):  # what keepers will inherit
            self.executor.start(job, 0)
        return turn

    def run(self, *replies, **options):
        return self.start(*replies, **options).finish()

    def processes(self, name=None):
        """The live processes of this agent and its commands."""
        found = []
        for process in self.project.processes():
            with suppress(psutil.Error):
                if "MIDWATCH_TURN" in process.environ() and name in (None, process.name()):
                    found.append(process)
        return found


class Turn:
    def __init__(self, agent, job):
        self.agent, self.job = agent, job
        self.worktree = Home(agent.project.home).worktrees("g") / job.worktree
        self._since = len(agent.model.requests)

    def facts(self, kind):
        read = self.agent.executor.read(self.job.key, 0)
        return [observation.fact for observation in read if isinstance(observation.fact, kind)]

    def until(self, condition, what):
        wait_for(lambda: condition() or self.facts(Captured), what)
        assert condition(), f"the turn ended before {what}: {self.facts(object)}"

    def finish(self):
        self.until(lambda: self.facts(Captured), "the capture")
        print(*self.facts(object), sep="\n")  # shown if the test fails
        return self

    def steer(self, text):
        delivery = str(uuid4())
        self.agent.executor.send(self.job.key, Steer(delivery, text))
        self.until(lambda: "is queued" in self.said("notice") or self.receipts(delivery), "a reply")
        return delivery

    def stop(self, kill=False):
        self.agent.executor.stop(self.job.key, Halt(Stop.OPERATOR, kill))
        return self.finish()

    def receipts(self, delivery=None):
        delivery = delivery or self.job.fence.delivery
        return [fact.state for fact in self.facts(Delivered) if fact.delivery == delivery]

    def said(self, doing):
        return "\n".join(fact.text for fact in self.facts(Activity) if fact.doing == doing)

    @property
    def handle(self):
        (opened,) = self.facts(Opened)
        return opened.handle

    @property
    def reported(self):
        (ending,) = self.facts(Reported | Failed)
        assert isinstance(ending, Reported), ending
        return ending

    @property
    def failure(self):
        (ending,) = self.facts(Reported | Failed)
        assert isinstance(ending, Failed), ending
        return ending.failure

    @property
    def usage(self):
        return self.facts(Used)[-1].usage

    def assert_exact_usage(self):
        """For the latest turn: what it recorded is what the model sent."""
        sent = self.agent.model.usage(self._since)
        assert (self.usage.input_tokens, self.usage.output_tokens) == sent
