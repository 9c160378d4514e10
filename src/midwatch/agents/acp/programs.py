"""The ACP agents that work by name: how each is started."""

import json
import secrets

from midwatch.agents.acp.driver import AcpDriver
from midwatch.agents.driver import Place
from midwatch.core.jobs import TurnJob
from midwatch.core.locations import Location, in_data_home
from midwatch.core.settings import Permissions


class GeminiDriver(AcpDriver):
    env = {"GEMINI_CLI_NO_RELAUNCH": "true"}  # noqa: RUF012  # or an idle parent stays in memory
    version_args = ("--version",)
    model_in_argv = True
    instructions = ("GEMINI.md",)
    oldest = "0.72.0"
    state = (Location("~", "GEMINI_CLI_HOME", ".gemini"),)
    figures = ("tokens",)

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        # No worktree has been trusted by the user. Trust lets a project's settings run commands.
        if self.agent.permissions is not Permissions.READ_ONLY:
            self.env = {**self.env, "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def argv(self) -> list[str]:
        return [*self._program(), "--acp", "--approval-mode", "default"]  # the mode that asks

    def interactive_argv(self) -> list[str]:
        return [*self._program(), *(("--resume", self.session) if self.session else ())]

    def _program(self) -> list[str]:
        return [*(word for word in self.agent.command if word != "--acp"), *self.model_option]


class OpenCodeDriver(AcpDriver):
    state = (
        in_data_home("opencode"),
        Location("~/.local/state", "XDG_STATE_HOME", "opencode"),
        Location("~/.config", "XDG_CONFIG_HOME", "opencode"),
    )
    allows = {  # noqa: RUF012
        **AcpDriver.allows,
        Permissions.READ_ONLY: "it can read, and has no shell",
    }
    instructions = ("AGENTS.md", "CLAUDE.md")
    oldest = "1.19.5"
    env = {"OPENCODE_DISABLE_AUTOUPDATE": "1"}  # noqa: RUF012
    version_args = ("--version",)

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        # It also serves HTTP on loopback, where without a password anyone could drive it.
        env = {**self.env, "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe()}
        # By default it asks only about paths outside its folder. Setting `ask` for the rest would
        # override the rules by which the user denies things, so this only ever tightens.
        if self.agent.permissions is Permissions.READ_ONLY:
            env["OPENCODE_PERMISSION"] = json.dumps({"edit": "deny", "bash": "deny"})
        self.env = env

    def argv(self) -> list[str]:
        return [*self._program(), "acp"]

    def interactive_argv(self) -> list[str]:
        session = ("--session", self.session) if self.session else ()
        return [*self._program(), *session, *self.model_option]

    def _program(self) -> list[str]:
        return [word for word in self.agent.command if word != "acp"]
