"""Codex, through `codex app-server`: one process for each turn."""

import json
from collections.abc import Callable, Mapping

from midwatch import __version__
from midwatch.agents.driver import Driver, Login, Place, cause_of_status
from midwatch.agents.fields import Fields
from midwatch.agents.resets import reset_in
from midwatch.agents.schema import schema
from midwatch.core.failures import Cause, Failure, Stage
from midwatch.core.jobs import Steer, Stop, TurnJob
from midwatch.core.locations import Location
from midwatch.core.observations import Doing, Opened
from midwatch.core.settings import Agent, Permissions
from midwatch.core.states import DeliveryState
from midwatch.core.usage import Usage, believable

_CLIENT = {"name": "midwatch", "version": __version__}
_SANDBOX = {
    Permissions.READ_ONLY: "read-only",
    Permissions.WORKSPACE: "workspace-write",
    Permissions.FULL: "danger-full-access",
}
_CAUSES = {
    "unauthorized": Cause.ACCESS,
    "usageLimitExceeded": Cause.USAGE_LIMIT,
    "rateLimitExceeded": Cause.RATE_LIMIT,
    "internalServerError": Cause.AVAILABILITY,
    "serverOverloaded": Cause.AVAILABILITY,
    "contextWindowExceeded": Cause.CONTEXT,
    "badRequest": Cause.INVALID_REQUEST,
    "httpConnectionFailed": Cause.TRANSPORT,
    "responseStreamConnectionFailed": Cause.TRANSPORT,
    "responseStreamDisconnected": Cause.TRANSPORT,
    "responseTooManyFailedAttempts": Cause.TRANSPORT,
}
# Where the code is "other" or is shared by two causes, only the error's message tells.
_PHRASES = {
    "quota exceeded": Cause.BILLING,
    "context_length_exceeded": Cause.CONTEXT,
    "stream disconnected": Cause.TRANSPORT,
    "idle timeout": Cause.TRANSPORT,
    "invalid_request_error": Cause.INVALID_REQUEST,
}
_NO_LOGIN_SHELL = ("-c", "allow_login_shell=false")  # whose profile would replace PATH
_TOOLS = ("commandExecution", "fileChange", "mcpToolCall", "dynamicToolCall", "sleep")
_TOKENS = ("inputTokens", "outputTokens", "cachedInputTokens")
_ACCOUNT = (
    {"id": 1, "method": "initialize", "params": {"clientInfo": _CLIENT}},
    {"method": "initialized"},
    {"id": 2, "method": "account/read", "params": {}},
)


class CodexDriver(Driver):
    resumes = steers = watched = True
    has_sandbox = True
    instructions = ("AGENTS.override.md", "AGENTS.md")
    oldest = "0.167.0"
    state = (Location("~/.codex", "CODEX_HOME"),)
    allows = {  # noqa: RUF012
        Permissions.READ_ONLY: "it cannot write",
        Permissions.WORKSPACE: "it writes to its worktree, temporary folders and caches",
    }
    reporting = "Your final message must be one JSON object and nothing else."
    version_args = ("--version",)
    # `codex login status` would say "Not logged in" of a provider that needs no login.
    login_args = ("app-server",)
    login_input = "".join(f"{json.dumps(message)}\n" for message in _ACCOUNT)

    figures = ("tokens", "subscription use")

    @staticmethod
    def read_login(output: str) -> Login | None:
        for message in filter(None, map(Fields.parse, output.splitlines())):
            if message["id"].number == 2 and (result := message["result"]):
                if account := result["account"]:
                    kind = account["type"].text
                    bills = {"chatgpt": "your subscription", "apiKey": "an API key"}.get(kind, "")
                    return Login(True, f"logged in ({kind})", bills)
                if result["requiresOpenaiAuth"].value is False:
                    return Login(True, "its model provider needs no login")
                return Login(False, "not logged in. Run `codex login`.")
        return None

    @staticmethod
    def trial(agent: Agent, place: Place, command: str) -> tuple[list[str], str]:
        policy = _widened(Fields({"type": "workspaceWrite"}), agent, place)
        params = {"command": ["/bin/sh", "-c", command], "sandboxPolicy": policy}
        run = {"id": 2, "method": "command/exec", "params": params | {"disableTimeout": True}}
        lines = "".join(f"{json.dumps(message)}\n" for message in (*_ACCOUNT[:2], run))
        return [*agent.command, "app-server", *_NO_LOGIN_SHELL], lines

    @staticmethod
    def read_trial(line: str) -> tuple[int, str] | None:
        if (reply := Fields.parse(line)) is None or reply["id"].number != 2 or reply["method"]:
            return None
        result, code = reply["result"], reply["result"]["exitCode"].number
        said = result["stdout"].text + result["stderr"].text + reply["error"]["message"].text
        return 1 if code is None else int(code), said

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        self._sandbox = _SANDBOX[Permissions.FULL if place.sandboxed else self.agent.permissions]
        self._requests = 0
        self._replies: dict[int, Callable[[Fields], None]] = {}
        self._thread = ""
        self._turn = ""
        self._answers: dict[str, str] = {}  # of each thread
        self._final: set[str] = set()  # the threads whose answer was marked as final
        self._names: dict[str, str] = {}  # of the subagents' threads
        self._early: list[Steer] = []
        self._totals: dict[str, list[float]] = {}
        self._spent = Usage()
        self._windows: dict[str, tuple[float, float]] = {}  # the percentage used, and the reset

    def argv(self) -> list[str]:
        # Set through -c, which unlike --disable is harmless in a version without the feature.
        off = ("goals", "unbounded_connection_retries")
        flags = [word for feature in off for word in ("-c", f"features.{feature}=false")]
        return [*self.agent.command, "app-server", *flags, *_NO_LOGIN_SHELL]

    def interactive_argv(self) -> list[str]:
        # A daemon would outlive the terminal, and stay the thread's one writer.
        handle = self.job.launch.resume
        return [
            *self.agent.command,
            *(("resume", handle) if handle else ()),
            *("--no-daemon", "--sandbox", self._sandbox),
            *_NO_LOGIN_SHELL,
            *self.model_option,
        ]

    def begin(self) -> None:
        self._request("initialize", {"clientInfo": _CLIENT}, self._initialized)

    def steer(self, steer: Steer) -> None:
        self.open[steer.delivery] = False
        if not self._turn:
            self._early.append(steer)
            return

        def queued(reply: Fields) -> None:  # success is no receipt: that is the userMessage item
            if error := reply["error"]:
                self.delivered(steer.delivery, DeliveryState.DEFERRED, error["message"].text)
            else:
                self.queued(steer.delivery)

        params = self._input(steer.delivery, steer.text) | {"expectedTurnId": self._turn}
        self._request("turn/steer", params, queued, steer.delivery)

    def interrupt(self) -> bool:
        super().interrupt()
        if self._turn:
            self._request("turn/interrupt", {"threadId": self._thread, "turnId": self._turn})
        else:
            self.finish()
        return True

    def line(self, line: str) -> None:
        if (message := Fields.parse(line)) is None:
            self.note(Doing.NOTICE, line)
        elif message["method"] and message["id"].present:  # its ids overlap ours
            self._decline(message)
        elif message["method"]:
            self._notification(message["method"].text, message["params"])
        elif (id := message["id"].number) is not None and int(id) in self._replies:
            self.heard()
            self._replies.pop(int(id))(message)

    def exited(self, code: int, stop: Stop | None) -> None:
        # Of several that start at once and find its database not made yet, all but one may fail.
        if "failed to initialize sqlite state" in self.stderr and not self._thread and not stop:
            self.fail(Failure(Cause.AVAILABILITY, Stage.SESSION, self.stderr.strip()))
        super().exited(code, stop)

    def _request(
        self,
        method: str,
        params: Mapping[str, object],
        then: Callable[[Fields], None] = lambda reply: None,
        delivery: str | None = None,
    ) -> None:
        self._requests += 1
        self._replies[self._requests] = then
        self.send({"id": self._requests, "method": method, "params": params}, delivery)

    def _initialized(self, reply: Fields) -> None:
        if error := reply["error"]:
            self.fail(Failure(Cause.UNKNOWN, Stage.LAUNCH, error["message"].text))
            return
        self.send({"method": "initialized"})
        # A resumed thread forgets its sandbox, so the settings go with every turn.
        params: dict[str, object] = {
            "approvalPolicy": "never",
            "sandbox": self._sandbox,
        }
        if self.agent.model:
            params["model"] = self.agent.model
        if handle := self.job.launch.resume:
            params |= {"threadId": handle, "excludeTurns": True, "cwd": self.place.worktree}
            self._request("thread/resume", params, self._opened)
        else:
            # No cwd here: with one, Codex would write the folder into the user's config.toml.
            self._request("thread/start", params, self._opened)

    def _opened(self, reply: Fields) -> None:
        self._thread = reply["result"]["thread"]["id"].text
        if not self._thread:
            said = reply["error"]["message"].text or "Codex gave no thread"
            if self.job.launch.resume:
                self.fail(Failure(Cause.SESSION, Stage.SESSION, said, "active writer" in said))
            else:
                self.fail(Failure(Cause.UNKNOWN, Stage.LAUNCH, said))
            return
        self.facts.append(Opened(self._thread))
        params = self._input(self.prompt, self.job.brief)
        params["outputSchema"] = schema(self.job.role, strict=True)
        if (policy := reply["result"]["sandbox"])["type"].text == "workspaceWrite":
            params["sandboxPolicy"] = _widened(policy, self.agent, self.place)
        self._request("turn/start", params, self._turn_started, self.prompt)

    def _turn_started(self, reply: Fields) -> None:
        if error := reply["error"]:
            self.delivered(self.prompt, DeliveryState.REJECTED, error["message"].text)
            self.fail(Failure(Cause.INVALID_REQUEST, Stage.SESSION, error["message"].text))
        else:
            self._running(reply["result"]["turn"]["id"].text)

    def _running(self, turn: str) -> None:
        self._turn = self._turn or turn
        while self._turn and self._early:
            self.steer(self._early.pop(0))

    def _input(self, delivery: str, text: str) -> dict[str, object]:
        content = [{"type": "text", "text": text}]
        return {"threadId": self._thread, "input": content, "clientUserMessageId": delivery}

    def _decline(self, request: Fields) -> None:
        method = request["method"].text
        self.note(Doing.NOTICE, f"Declined {method}: nobody is there to ask")
        answer: dict[str, object] = {"error": {"code": -32601, "message": "unattended"}}
        if method in ("item/commandExecution/requestApproval", "item/fileChange/requestApproval"):
            answer = {"result": {"decision": "decline"}}
        self.send({"id": request["id"].value, **answer})

    def _notification(self, method: str, params: Fields) -> None:
        thread = params["threadId"].text  # subagents share the stream
        own = bool(thread) and thread == self._thread
        if method.startswith(("item/", "turn/", "thread/tokenUsage/")):
            self.heard()
        match method:
            case "turn/started" if own:
                self._running(params["turn"]["id"].text)
            case "turn/started" if thread:  # a subagent is a child anew with each task it is given
                self._answers.pop(thread, None)
                self._final.discard(thread)
                self.child_started(params["turn"]["id"].text, self._names.get(thread, ""))
            case "item/started":
                self._item_started(params["item"])
            case "item/completed":
                self._item_completed(params["item"], thread)
            case "thread/tokenUsage/updated" if params["tokenUsage"]["total"].keys:
                self._count(params, replayed=own and params["turnId"].text != self._turn)
            case "account/rateLimits/updated":
                self._limits(params["rateLimits"])
            case "error":
                self.note(Doing.NOTICE, params["error"]["message"].text)
            case "turn/completed" if own:
                self._completed(params["turn"])
            case "turn/completed":
                turn = params["turn"]
                said = turn["error"]["message"].text or self._answers.get(thread, "")
                cut_off = turn["status"].text == "interrupted"
                self.child_ended(turn["id"].text, None if cut_off else said)

    def _limits(self, limits: Fields) -> None:
        """An update may leave windows out. Of two that are equally full, the later reset counts."""
        for name in ("primary", "secondary"):
            if (used := limits[name]["usedPercent"].number) is not None:
                key = f"{limits['limitId'].text} {name}"
                self._windows[key] = used, limits[name]["resetsAt"].number or 0
        if self._windows:
            used, resets_at = max(self._windows.values())
            self.gauge(used, resets_at or None)

    def _item_started(self, item: Fields) -> None:
        if item["type"].text in _TOOLS:
            self.tools.add(item["id"].text)
        match item["type"].text:
            case "userMessage":
                self.delivered(item["clientId"].text, DeliveryState.ACCEPTED)
            case "commandExecution":
                self.note(Doing.TOOL, f"$ {item['command'].text}")
            case "fileChange":
                paths = (change["path"].text for change in item["changes"].items)
                self.note(Doing.TOOL, f"edit {', '.join(paths)}")
            case "subAgentActivity":
                self._names[item["agentThreadId"].text] = item["agentPath"].text
            case "mcpToolCall" | "collabAgentToolCall" | "webSearch" as kind:
                self.note(Doing.TOOL, item["tool"].text or item["query"].text or kind)

    def _item_completed(self, item: Fields, thread: str) -> None:
        self.tools.discard(item["id"].text)
        match item["type"].text:
            case "commandExecution":
                self.note(Doing.OUTPUT, item["aggregatedOutput"].text)
            case "agentMessage":
                self.note(Doing.SAY, item["text"].text)
                phase, text = item["phase"].text, item["text"].text
                if phase == "final_answer":
                    self._final.add(thread)
                    self._answers[thread] = text
                elif not phase and thread not in self._final:  # some models name no phases
                    self._answers[thread] = text

    def _count(self, params: Fields, *, replayed: bool) -> None:
        """Totals span the thread's life, may repeat, and drop to zero at a context overflow."""
        thread, given = params["threadId"].text, params["tokenUsage"]
        if any(given["total"][name].number is None for name in _TOKENS[:2]):
            return
        total, last = ([given[p][name].number or 0 for name in _TOKENS] for p in ("total", "last"))
        before = self._totals.get(thread, [t - n for t, n in zip(total, last, strict=True)])
        self._totals[thread] = total
        if not replayed:
            taken, made, cached = (max(t - b, 0) for t, b in zip(total, before, strict=True))
            has_cache = given["total"]["cachedInputTokens"].present
            self._spent += believable(taken, made, None, cached if has_cache else None)
            self.use(self._spent)

    def _completed(self, turn: Fields) -> None:
        status = turn["status"].text
        if status == "completed" and self._thread not in self._answers:
            self.report_fault("you ended without a final answer")
        elif status == "completed":
            self.report(self._answers[self._thread])
        elif status == "interrupted" and self.interrupted:
            self.finish()  # only closing the input ends the command that was running
        elif status == "interrupted":
            self.fail(Failure(Cause.CANCELLED, Stage.TURN, "Codex interrupted the turn itself"))
        else:
            said = turn["error"]["message"].text
            cause = _cause(turn["error"]["codexErrorInfo"], said)
            resets_at = self._reset(said) if cause is Cause.USAGE_LIMIT else None
            self.fail(Failure(cause, Stage.TURN, said, cause is not Cause.CONTEXT, resets_at))

    def _reset(self, said: str) -> float | None:
        used, resets_at = max(self._windows.values(), default=(0, 0))
        worded = reset_in(said, self.time_of_day)
        return ((resets_at or worded) if used >= 100 else (worded or resets_at)) or None


def _widened(policy: Fields, agent: Agent, place: Place) -> dict[str, object]:
    """The sandbox that the user's settings give, with what a setup and a test suite need."""
    roots = [root.text for root in policy["writableRoots"].items]
    return {name: policy[name].value for name in policy.keys} | {
        "writableRoots": [*roots, *place.writable],
        "networkAccess": agent.network,  # without it, not even a socket on loopback opens
        "excludeSlashTmp": bool(policy["excludeSlashTmp"]) or not place.shares_tmp,
    }


def _cause(info: Fields, message: str) -> Cause:
    code = info.text or next(iter(info.keys), "")
    phrased = next((cause for words, cause in _PHRASES.items() if words in message.lower()), None)
    if code == "usageLimitExceeded" and phrased is Cause.BILLING:
        return phrased
    by_status = cause_of_status(info[code]["httpStatusCode"].number)
    return by_status or _CAUSES.get(code) or phrased or Cause.UNKNOWN
