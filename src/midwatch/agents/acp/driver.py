"""Any ACP agent: one process for each turn, and one prompt at a time."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from midwatch import __version__
from midwatch.agents.acp import consent, errors, marked
from midwatch.agents.acp.meter import Meter
from midwatch.agents.acp.transcript import Transcript, describe
from midwatch.agents.driver import Driver, Place
from midwatch.agents.fields import Fields
from midwatch.agents.resets import reset_in
from midwatch.core import durations
from midwatch.core.failures import Cause, Failure, Stage
from midwatch.core.jobs import Stop, TurnJob
from midwatch.core.observations import Doing, Opened
from midwatch.core.settings import Permissions
from midwatch.core.states import DeliveryState

MOST_NUDGES = 5
_PROMPT = "session/prompt"
_REOPENING = ("session/resume", "session/load")
# Other updates, such as the list of commands, also come while no prompt is running.
_WORK = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")
_CUT_SHORT = {
    "cancelled": (Cause.CANCELLED, "cancelled the turn itself"),
    "max_tokens": (Cause.CONTEXT, "ran out of tokens"),
    "max_turn_requests": (Cause.UNKNOWN, "reached its own limit of model calls"),
    "refusal": (Cause.INVALID_REQUEST, "refused to go on"),
}
_GO_ON = (
    "A tool call was refused by the operator's settings, and nobody is there to approve it. "
    "Go on without it."
)


class AcpDriver(Driver):
    resumes = True
    allows = {  # noqa: RUF012
        Permissions.READ_ONLY: "refused when it asks to edit or to run a command",
        Permissions.WORKSPACE: "refused when it asks to edit outside its worktree",
        Permissions.FULL: "allowed all that it asks for",
    }
    reporting = marked.REPORTING
    model_in_argv: ClassVar[bool] = False

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        self.session = job.launch.resume or ""
        self._told: Opened | None = None
        self._meter = Meter(job.launch.session_cost)
        self._transcript = Transcript(self.note)
        self._requests = 0
        self._method = ""  # of the one request that awaits its reply
        self._then: Callable[[Fields], None] = lambda reply: None
        self._asked_at: float | None = None
        self._ways: list[str] = []  # to open a session, best first
        self._refused = self._reminded = False
        self._nudges = 0

    def begin(self) -> None:
        client = {"name": "midwatch", "version": __version__}
        params = {"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client}
        self._request("initialize", params, self._initialized)

    def tick(self, now: float, time_of_day: float) -> None:
        self.time_of_day = time_of_day
        if self.finished or self._method in ("", _PROMPT):
            return
        if self._asked_at is None:
            self._asked_at = now
        elif now - self._asked_at >= (limit := self.job.launch.startup):
            said = (
                f"gave no answer to `{self._method}` in {durations.show(limit)} (`limits.startup`)"
            )
            if self._method in _REOPENING:
                self.fail(Failure(Cause.SESSION, Stage.SESSION, f"{self.agent.name} {said}", False))
            else:
                self._cannot_start(f"{said}. Does its `command` speak ACP?\n{self.stderr}".strip())

    def interrupt(self) -> bool:
        super().interrupt()
        if self._method == _PROMPT:
            self._send(method="session/cancel", params={"sessionId": self.session})
        else:
            self.finish()
        return True

    def line(self, line: str) -> None:
        if self.finished:
            return
        if (message := Fields.parse(line)) is None:
            self.note(Doing.NOTICE, line)
        elif message["method"] and message["id"].present:  # its ids overlap ours
            self._serve(message)
        elif message["method"].text == "session/update":
            if message["params"]["sessionId"].text == self.session:
                self._update(message["params"]["update"])
        elif self._method and message["id"].number == self._requests:
            self._then(message)

    def exited(self, code: int, stop: Stop | None) -> None:
        self._transcript.message()
        if not self.finished and stop is None and self._method in _REOPENING:
            said = f"{self.agent.name} ended while it opened the session.\n{self.stderr}".strip()
            self.fail(Failure(Cause.SESSION, Stage.SESSION, said, False))
        super().exited(code, stop)

    def _send(self, delivery: str | None = None, **message: object) -> None:
        self.send({"jsonrpc": "2.0", **message}, delivery)

    def _request(
        self, method: str, params: Mapping[str, object], then: Callable[[Fields], None]
    ) -> None:
        self._requests += 1
        self._method, self._then, self._asked_at = method, then, None
        delivery = self.prompt if method == _PROMPT and self.prompt in self.open else None
        self._send(delivery, id=self._requests, method=method, params=params)

    def _cannot_start(self, said: str, cause: Cause = Cause.UNKNOWN) -> None:
        self.fail(Failure(cause, Stage.LAUNCH, f"{self.agent.name} {said}"))

    # Before the prompt.

    def _initialized(self, reply: Fields) -> None:
        result = reply["result"]
        if error := reply["error"]:
            self._cannot_start(f"did not start: {errors.message(error)}", errors.cause(error))
            return
        if (version := result["protocolVersion"]).number != 1:
            self._cannot_start(f"speaks version {version.value!r:.20} of ACP, and Midwatch 1")
            return
        self._meter.program = (result["agentInfo"]["name"].text or self.agent.kind).lower()
        able = result["agentCapabilities"]
        offered = (able["sessionCapabilities"]["resume"].present, bool(able["loadSession"]))
        self._ways = [way for way, has in zip(_REOPENING, offered, strict=True) if has]
        self._open()

    def _open(self) -> None:
        params = {"cwd": self.place.worktree, "mcpServers": []}
        if self.session and self._ways:
            self._request(self._ways.pop(0), {"sessionId": self.session, **params}, self._opened)
            return
        if self.session:
            self.note(Doing.NOTICE, f"{self.agent.name} cannot resume, so this is a new session")
            program, self._meter = self._meter.program, Meter(0)
            self._meter.program, self.session = program, ""
        self._request("session/new", params, self._opened)

    def _opened(self, reply: Fields) -> None:
        error, resuming = reply["error"], self._method in _REOPENING
        said, cause = errors.message(error), errors.cause(error)
        if resuming and error["code"].value == errors.NO_METHOD:
            self._open()
        elif resuming and error and cause is not Cause.ACCESS:  # no code says that it is gone
            self.fail(Failure(Cause.SESSION, Stage.SESSION, said, False))
        elif error:
            self._cannot_start(f"opened no session: {said}", cause)
        elif session := self.session or reply["result"]["sessionId"].text:
            self.session = session
            self._choose_model(reply["result"]["configOptions"])
        else:
            self._cannot_start("gave no session id")

    def _choose_model(self, options: Fields) -> None:
        model = self.agent.model
        choices = (o for o in options.items if "model" in (o["category"].text, o["id"].text))

        def chosen(reply: Fields) -> None:
            if error := reply["error"]:
                self._cannot_start(f"refused the model {model}: {errors.message(error)}")
            else:
                self._prompt(self.job.brief)

        if not model or self.model_in_argv:
            self._prompt(self.job.brief)
        elif choice := next(choices, None):
            params = {"sessionId": self.session, "configId": choice["id"].text, "value": model}
            self._request("session/set_config_option", params, chosen)
        else:
            self._cannot_start("offers no choice of model. Remove `model`, or set it in `command`")

    # The prompt, and those that follow it up.

    def _prompt(self, text: str) -> None:
        self._account()
        self._transcript, self._refused = Transcript(self.note), False
        content = [{"type": "text", "text": f"{text.rstrip()}\n\n{marked.request(self.prompt)}"}]
        self._request(_PROMPT, {"sessionId": self.session, "prompt": content}, self._replied)

    def _account(self) -> None:
        self.use(self._meter.usage)
        if (opened := Opened(self.session, self._meter.session_cost)) != self._told:
            self._told = opened
            self.facts.append(opened)

    def _update(self, update: Fields) -> None:
        kind, prompted = update["sessionUpdate"].text, self._method == _PROMPT
        if kind == "usage_update":
            self._meter.cost(update["cost"], prompted=prompted)
            if prompted:
                self._account()
        elif prompted and kind in _WORK:  # before the prompt, it is history being replayed
            self.delivered(self.prompt, DeliveryState.ACCEPTED)
            self._transcript.update(update)

    def _serve(self, request: Fields) -> None:
        id, params, setting = request["id"].value, request["params"], self.agent.permissions
        if request["method"].text != "session/request_permission":
            self._send(id=id, error={"code": errors.NO_METHOD, "message": "Method not found"})
            return
        choice = None
        if self._method == _PROMPT and not self.interrupted:
            self.delivered(self.prompt, DeliveryState.ACCEPTED)
            call = self._transcript.call(params["toolCall"])
            allow = consent.allows(setting, self.place.worktree, call)
            choice = consent.option(params["options"], setting, allow=allow)
            if not (allow and choice):
                self._refused = True
                self.note(Doing.NOTICE, f"Refused, with permissions {setting}: {describe(call)}")
        selected = {"outcome": "selected", "optionId": choice}
        self._send(id=id, result={"outcome": selected if choice else {"outcome": "cancelled"}})

    def _replied(self, reply: Fields) -> None:
        result, error, message = reply["result"], reply["error"], self._transcript.message()
        if error["code"].value in errors.NOT_TAKEN:
            self.delivered(self.prompt, DeliveryState.REJECTED, errors.message(error))
        self.delivered(self.prompt, DeliveryState.ACCEPTED)
        if result["usage"]:  # without any, what earlier prompts gave still counts
            self._meter.answered(result["usage"], one_call=not self._transcript.used_tools)
        self._account()
        if error and self.interrupted:
            self.finish()
        elif error:
            cause = errors.cause(error)
            said, survives = errors.message(error), cause is not Cause.CONTEXT
            resets_at = reset_in(said, self.time_of_day) if cause is Cause.USAGE_LIMIT else None
            self.fail(Failure(cause, Stage.TURN, said, survives, resets_at))
        else:
            try:
                self.report(marked.find(message, self.prompt, self.job.role))
            except ValueError as fault:
                self._without_result(result["stopReason"].text, str(fault), silent=not message)

    def _without_result(self, reason: str, fault: str, *, silent: bool) -> None:
        if self.interrupted:  # whatever the reason: OpenCode may call it `end_turn`
            self.finish()
        elif reason in _CUT_SHORT:
            cause, how = _CUT_SHORT[reason]
            said = f"{self.agent.name} {how}"
            self.fail(Failure(cause, Stage.TURN, said, cause is not Cause.CONTEXT))
        elif self._refused and silent and self._nudges < MOST_NUDGES:  # OpenCode stops at a refusal
            self._nudges += 1
            self._prompt(_GO_ON)
        elif not self._reminded:
            self._reminded = True
            self.note(Doing.NOTICE, f"Asking again for the result: {fault}")
            self._prompt(f"Your result could not be read: {fault}. Give it now, as the brief says.")
        else:
            self.report_fault(fault)
