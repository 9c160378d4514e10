"""Claude Code, through `claude -p` with stream-json both ways: one process for each turn."""

import json
import re
from collections.abc import Mapping

from midwatch.agents.driver import Driver, Login, Place, cause_of_status
from midwatch.agents.fields import Fields
from midwatch.agents.resets import reset_in
from midwatch.agents.schema import schema
from midwatch.core.failures import Cause, Failure, Stage
from midwatch.core.jobs import Steer, Stop, TurnJob
from midwatch.core.locations import Location
from midwatch.core.observations import Doing, Opened
from midwatch.core.settings import Permissions
from midwatch.core.states import DeliveryState
from midwatch.core.usage import Usage, believable

_WRITING = "Bash,Edit,Write,NotebookEdit"
_READING = "Read,Glob,Grep,LSP,WebFetch,WebSearch"
_MODES = {
    Permissions.READ_ONLY: ["dontAsk", "--allowedTools", _READING],
    Permissions.WORKSPACE: ["acceptEdits", "--allowedTools", f"Bash,{_READING},Skill"],
    Permissions.FULL: ["bypassPermissions"],
}
_FULL_AS_ROOT = ["dontAsk", "--allowedTools", f"{_WRITING},{_READING},Skill"]
# These would go on after the result, or make a worktree inside the operator's checkout and work
# there, where nothing is captured.
_NEVER = "CronCreate,ScheduleWakeup,Monitor,Workflow,EnterWorktree,Agent(isolation:worktree)"
_CAUSES = {
    "authentication_failed": Cause.ACCESS,
    "billing_error": Cause.BILLING,
    "rate_limit": Cause.RATE_LIMIT,
    "server_error": Cause.AVAILABILITY,
    "invalid_request": Cause.INVALID_REQUEST,
}
_RESULT_TOOL = "StructuredOutput"
_DELEGATING = ("Agent", "Task")  # a subagent waits for the service as its parent does
_PROGRESS = ("command_lifecycle", "assistant", "user", "result")
_CONNECTION_TRIES = 5  # some ten seconds, of the three minutes for which it would go on
# For a version that has no code for these.
_USAGE_LIMIT = re.compile(r"hit your [\w -]{0,20}limit|(usage|weekly|hour) limit reached", re.I)
_NO_CREDIT = "credit balance is too low"


class ClaudeDriver(Driver):
    resumes = steers = watched = True
    state = (
        Location("~/.claude", "CLAUDE_CONFIG_DIR"),
        Location("~/.claude.json", is_file=True),
    )
    allows = {  # noqa: RUF012
        Permissions.READ_ONLY: "it can read, and has no shell",
        Permissions.WORKSPACE: "it edits its worktree, and has a shell",
        Permissions.FULL: "every tool is allowed",
    }
    reporting = f"End your turn by calling the {_RESULT_TOOL} tool with one object."
    env = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}  # noqa: RUF012
    version_args = ("--version",)
    instructions = ("CLAUDE.md", "AGENTS.md")
    oldest = "2.1.358"
    login_args = ("auth", "status")

    figures = ("tokens", "cost", "subscription use")

    @staticmethod
    def bills(env: Mapping[str, str]) -> str | None:
        if any(env.get(f"CLAUDE_CODE_USE_{cloud}") for cloud in ("BEDROCK", "VERTEX", "FOUNDRY")):
            return "your cloud provider"
        for key in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
            if env.get(key):
                return f"the API key in {key}, and not a subscription"
        return "your subscription" if env.get("CLAUDE_CODE_OAUTH_TOKEN") else None

    @staticmethod
    def read_login(output: str) -> Login | None:
        if (status := Fields.parse(output)) is None or not status["loggedIn"].present:
            return None
        if status["loggedIn"]:
            method = status["authMethod"].text
            bills = {"claude.ai": "your subscription", "api_key": "an API key"}.get(method, "")
            bills = "an API key" if status["apiKeySource"] else bills
            return Login(True, f"logged in ({method})", bills)
        return Login(False, "not logged in. Run `claude auth login`.")

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        longest = str(int(job.setup_time * 1_000))  # as long as a check may take
        self.defaults = {"BASH_DEFAULT_TIMEOUT_MS": longest, "BASH_MAX_TIMEOUT_MS": longest}
        self._session = ""
        self._unanswered: set[str] = set()
        self._exact = Usage()
        self._calls: dict[str, Usage] = {}  # since the last result; their output is not final
        self._error = ""
        self._resets_at: float | None = None
        self._windows: dict[str, tuple[float, float]] = {}  # the share used, and the reset

    def argv(self) -> list[str]:
        resume, permissions = self.job.launch.resume, self.agent.permissions
        as_root = permissions is Permissions.FULL and self.place.as_root  # bypass refuses root
        denied = f"{_NEVER},{_WRITING}" if permissions is Permissions.READ_ONLY else _NEVER
        budget = self.job.launch.allowance.cost  # it tells its cost only with the result
        return [
            *self.agent.command,
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *(("--resume", resume) if resume else ("--session-id", self.job.fence.session)),
            *self.model_option,
            "--include-partial-messages",  # or a long reply would look like silence
            *(("--max-budget-usd", f"{budget:.9f}") if budget else ()),
            *("--json-schema", json.dumps(schema(self.job.role, strict=False))),
            *("--permission-mode", *(_FULL_AS_ROOT if as_root else _MODES[permissions])),
            *("--disallowedTools", denied),
        ]

    def interactive_argv(self) -> list[str]:
        handle = self.job.launch.resume
        return [
            *self.agent.command,
            *(("--resume", handle) if handle else ()),
            *self.model_option,
            *("--disallowedTools", _NEVER),
        ]

    def begin(self) -> None:
        self._say(self.prompt, self.job.brief)

    def steer(self, steer: Steer) -> None:
        self.open[steer.delivery] = False
        self._say(steer.delivery, steer.text)

    def interrupt(self) -> bool:
        super().interrupt()
        self._cancel()
        return True

    def line(self, line: str) -> None:
        if (message := Fields.parse(line)) is None:
            self.note(Doing.NOTICE, line)
            return
        if (
            message["type"].text in _PROGRESS
            or message["subtype"].text in ("init", "compact_boundary")
            or message["event"]["type"].text == "content_block_delta"
        ):
            self.heard()
        match message["type"].text, message["subtype"].text:
            case "command_lifecycle", _:
                self._lifecycle(message["command_uuid"].text, message["state"].text)
            case "system", "init" if message["session_id"].text not in ("", self._session):
                self._session = message["session_id"].text
                self.facts.append(Opened(self._session))
            case "system", "api_retry":
                self._retrying(message)
            case "system", "task_started" if message["task_type"].text.endswith("agent"):
                self.child_started(_child(message), message["description"].text)
            case "system", "task_notification":
                cut_off = message["status"].text not in ("completed", "failed")
                self.child_ended(_child(message), None if cut_off else message["summary"].text)
            case "assistant", _:
                self._assistant(message)
            case "user", _:
                for block in message["message"]["content"].items:
                    self.tools.discard(block["tool_use_id"].text)
                    parts = (part["text"].text for part in block["content"].items)
                    self.note(Doing.OUTPUT, block["content"].text or "\n".join(parts))
            case "rate_limit_event", _:
                self._limits(message["rate_limit_info"])
            case "control_request", _:
                self._decline(message)
            case "result", _:
                self._result(message)

    def exited(self, code: int, stop: Stop | None) -> None:
        if "is already in use" in self.stderr and not self._session:
            self._no_session(self.stderr.strip())
        super().exited(code, stop)

    def _say(self, delivery: str, text: str) -> None:
        # Without client_composed, a line such as /clear would run and @path would be inlined.
        self._unanswered.add(delivery)
        content = {"role": "user", "content": text}
        message = {"type": "user", "uuid": delivery, "client_composed": True, "message": content}
        self.send(message, delivery)

    def _cancel(self) -> None:
        request = {"subtype": "interrupt", "cancel_queued": True}
        self.send({"type": "control_request", "request_id": "stop", "request": request})

    def _lifecycle(self, delivery: str, state: str) -> None:
        if state == "queued":
            self.queued(delivery)
        elif state == "started":
            self.delivered(delivery, DeliveryState.ACCEPTED)
        elif state == "cancelled":
            self._unanswered.discard(delivery)
            self.delivered(delivery, DeliveryState.DEFERRED, "cancelled while it was queued")
        elif state == "completed" and delivery == self.prompt and delivery in self.open:
            self._no_session("Claude Code skipped the brief as one that it had seen before")

    def _retrying(self, retry: Fields) -> None:
        error, attempt = retry["error"].text, retry["attempt"].number or 0
        said = f"{error} (HTTP {retry['error_status'].number or 'none'})"
        self.note(Doing.NOTICE, f"Retry {attempt:g}: {said}")
        if error == "authentication_failed" and attempt >= 2:  # it would go on for three minutes
            said = f"The service refuses the login: {said}"
            self.give_up(Failure(Cause.ACCESS, Stage.TURN, said))
        elif not retry["error_status"] and attempt >= _CONNECTION_TRIES:
            said = f"No answer from the service in {attempt:g} tries: {said}"
            self.give_up(Failure(Cause.TRANSPORT, Stage.TURN, said))

    def _limits(self, info: Fields) -> None:
        if info["status"].text == "rejected":
            self._resets_at = info["resetsAt"].number
        listed = info["unifiedWindows"]
        windows = {info["rateLimitType"].text: info} | {name: listed[name] for name in listed.keys}
        for name, window in windows.items():
            if (used := window["utilization"].number) is not None:
                self._windows[name] = used, window["resetsAt"].number or 0
        if self._windows:
            used, resets_at = max(self._windows.values())
            self.gauge(round(used * 100, 6), resets_at or None)
        if info["isUsingOverage"] and not self.agent.overage:
            said = (
                "The subscription's window is spent, and Claude Code has begun to use paid "
                f"overage. To allow that, set `agents.{self.agent.name}.overage = true`."
            )
            resets = info["resetsAt"].number
            self.give_up(Failure(Cause.USAGE_LIMIT, Stage.TURN, said, resets_at=resets))

    def _assistant(self, message: Fields) -> None:
        body = message["message"]
        if body["model"].text == "<synthetic>":
            self._error = message["error"].text  # its text comes again in the result
            return
        if body["usage"]:
            self._calls[body["id"].text] = _of_call(body["usage"])
            self.use(sum(self._calls.values(), self._exact))
        for block in body["content"].items:
            if block["type"].text == "text":
                self.note(Doing.SAY, block["text"].text)
            elif block["type"].text == "tool_use" and block["name"].text != _RESULT_TOOL:
                if block["name"].text not in _DELEGATING:
                    self.tools.add(block["id"].text)
                given = block["input"]
                about = (
                    given["file_path"].text or given["pattern"].text or given["description"].text
                )
                command = given["command"].text
                self.note(
                    Doing.TOOL, f"$ {command}" if command else f"{block['name'].text} {about}"
                )

    def _decline(self, request: Fields) -> None:
        answer = {"subtype": "error", "request_id": request["request_id"].value}
        self.send({"type": "control_response", "response": answer | {"error": "unattended"}})

    def _result(self, result: Fields) -> None:
        self._count(result)
        for denial in result["permission_denials"].items:
            self.note(Doing.NOTICE, f"Claude Code was denied the tool {denial['tool_name'].text}")
        if result["origin"]["kind"].text == "task-notification":
            return
        self.tools.clear()
        if result["is_error"]:  # its subtype may still say success
            if self.open.keys() - {self.prompt} and not self.interrupted:
                self._cancel()  # or a queued message would start a turn of its own
            self._failed(result)
            return
        # A message that came too late to join is answered by a result of its own.
        listed = result["user_message_uuids"]
        answered = {id.text for id in listed.items} if listed.present else set(self._unanswered)
        for delivery in answered:
            self.delivered(delivery, DeliveryState.ACCEPTED)
        self._unanswered -= answered
        if self._unanswered:
            return
        if result["structured_output"].present:
            self.report(result["structured_output"].value)
        else:
            self.report_fault(f"you did not call the {_RESULT_TOOL} tool")

    def _count(self, result: Fields) -> None:
        """The other figures of a result span the whole session, or leave out subagents."""
        models = result["model_usage_since_last_result"]
        if not models.present and result["usage"]:
            self._exact += _of_call(result["usage"])
        for model in models.items:
            parts = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            self._exact += _usage(*(model[part] for part in ("outputTokens", "costUSD", *parts)))
        self._calls.clear()
        self.use(self._exact)

    def _failed(self, result: Fields) -> None:
        said = result["result"].text or "; ".join(error.text for error in result["errors"].items)
        if self.interrupted:
            self.finish()
        elif result["subtype"].text == "error_max_budget_usd" and self.job.launch.allowance.cost:
            self.stop_at_limit()
        elif "No conversation found" in said and not self._session:
            self._no_session(said)
        elif result["subtype"].text == "error_max_structured_output_retries":
            self.report_fault(f"your calls of {_RESULT_TOOL} did not match its schema")
        else:
            cause = self._cause(result)
            resets_at = None
            if cause is Cause.USAGE_LIMIT:
                resets_at = self._resets_at or reset_in(said, self.time_of_day)
            message = said or result["subtype"].text
            self.fail(Failure(cause, Stage.TURN, message, cause is not Cause.CONTEXT, resets_at))

    def _cause(self, result: Fields) -> Cause:
        api_error, reason = result["api_error"].text, result["terminal_reason"].text
        if api_error == "usage_limit_reached" or (self._error == "rate_limit" and self._resets_at):
            return Cause.USAGE_LIMIT
        if _USAGE_LIMIT.search(result["result"].text):
            return Cause.USAGE_LIMIT
        if _NO_CREDIT in result["result"].text.lower():
            return Cause.BILLING
        if api_error in ("connection_failed", "request_timeout"):
            return Cause.TRANSPORT
        if reason == "prompt_too_long":
            return Cause.CONTEXT
        if reason.startswith("aborted"):
            return Cause.CANCELLED
        by_status = cause_of_status(result["api_error_status"].number)
        return _CAUSES.get(self._error) or by_status or Cause.UNKNOWN

    def _no_session(self, said: str) -> None:
        self.delivered(self.prompt, DeliveryState.DEFERRED, said)
        self.fail(Failure(Cause.SESSION, Stage.SESSION, said, session_survives=False))


def _child(task: Fields) -> str:
    """A subagent that is given more to do keeps its task, and has a new run."""
    return task["run_id"].text or task["task_id"].text


def _of_call(usage: Fields) -> Usage:
    parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return _usage(usage["output_tokens"], Fields(None), *(usage[part] for part in parts))


def _usage(output: Fields, cost: Fields, *inputs: Fields) -> Usage:
    """The input comes in three parts: fresh, read from the cache, and written to it."""
    figures = [part.number for part in inputs if part.present]
    taken = sum(filter(None, figures)) if figures and None not in figures else None
    return believable(taken, output.value, cost.value, inputs[1].value)
