"""The ACP driver fed with lines. All that it sends is validated against the official models."""

import json

import pytest

from midwatch.agents import DRIVERS
from midwatch.agents.acp.driver import MOST_NUDGES
from midwatch.agents.driver import Place
from midwatch.core.failures import Cause, ExitKind, Stage
from midwatch.core.jobs import Fence, Launch, Steer, Stop
from midwatch.core.observations import Activity, Delivered, Exited, Failed, Opened, Reported, Used
from midwatch.core.settings import Agent, Permissions
from midwatch.core.usage import Usage
from midwatch.keeper.turn import _Conversation
from support.acp_schema import validate
from support.jobs import turn_job

DONE = '```json result-D\n{"outcome": "done"}\n```'
LOADS, RESUMES = {"loadSession": True}, {"loadSession": True, "sessionCapabilities": {"resume": {}}}
KINDS = ("allow_always", "reject_always", "allow_once", "reject_once")
MODELS = [{"id": "mode", "category": "mode"}, {"id": "brain", "category": "model"}]

PATIENCE = 120


class Talk:
    def __init__(self, kind="acp", resume=None, permissions="workspace", model=None, spent=0):
        agent = Agent(kind, kind, [kind], model, Permissions(permissions))
        job = turn_job(
            Fence("g/1", "session", 1, "D"),
            Launch(agent, "base", None, resume, 1, startup=PATIENCE, session_cost=spent),
        )
        self.driver = DRIVERS[kind](job, Place("/tree", "/brief"))
        self.driver.begin()

    def feed(self, **message):
        self.driver.line(json.dumps(message))
        assert self.sent
        return self

    def reply(self, **result):
        return self.feed(id=self.requests[-1]["id"], result=result)

    def error(self, code, message="Internal error", **data):
        error = {"code": code, "message": message, "data": data}
        return self.feed(id=self.requests[-1]["id"], error=error)

    def greeted(self, able=RESUMES):
        return self.reply(protocolVersion=1, agentCapabilities=able)

    def prompted(self):
        return self.greeted().reply(sessionId="S")

    def update(self, what, session="S", **fields):
        params = {"sessionId": session, "update": {"sessionUpdate": what, **fields}}
        return self.feed(method="session/update", params=params)

    def say(self, text, **more):
        return self.update("agent_message_chunk", content={"type": "text", "text": text}, **more)

    def cost(self, amount, currency="USD"):
        return self.update("usage_update", used=5, cost={"amount": amount, "currency": currency})

    def end(self, text="", reason="end_turn", **more):
        return self.say(text).reply(stopReason=reason, **more)

    def ask(self, kinds=KINDS, **call):
        """The kind of option chosen. The request's id is that of our own open request."""
        options = [{"optionId": f"id{n}", "kind": kind} for n, kind in enumerate(kinds)]
        params = {"sessionId": "S", "toolCall": {"toolCallId": "c", **call}, "options": options}
        self.feed(id=self.requests[-1]["id"], method="session/request_permission", params=params)
        outcome = self.sent[-1]["result"]["outcome"]
        return kinds[int(outcome["optionId"][2:])] if "optionId" in outcome else outcome["outcome"]

    def facts(self, kind):
        return [fact for fact in self.driver.facts if isinstance(fact, kind)]

    @property
    def sent(self):
        return [validate(json.loads(line)) for line in self.driver.outbox.splitlines()]

    @property
    def requests(self):
        return [message for message in self.sent if "method" in message and "id" in message]

    @property
    def methods(self):
        return [m["method"].removeprefix("session/") for m in self.sent[1:] if "method" in m]

    @property
    def receipts(self):
        return [fact.state for fact in self.facts(Delivered)]

    @property
    def shown(self):
        return [fact.text for fact in self.facts(Activity)]

    @property
    def ending(self):
        (ending,) = self.facts(Reported | Failed)
        assert self.driver.finished
        return ending.failure if isinstance(ending, Failed) else ending

    @property
    def usage(self):
        return [Used(Usage()), *self.facts(Used)][-1].usage


# Sessions and receipts.


@pytest.mark.parametrize(("able", "way"), [(RESUMES, "resume"), (LOADS, "load"), ({}, "new")])
def test_the_best_way_back_into_a_session(able, way):
    talk = Talk(resume="S").greeted(able).reply(**({"sessionId": "N"} if way == "new" else {}))
    assert talk.methods == [way, "prompt"]
    assert talk.facts(Opened) == [Opened("N" if way == "new" else "S")]


def test_a_way_that_is_advertised_and_missing_gives_place_to_the_next():
    talk = Talk(resume="S", spent=2).greeted().error(-32601).error(-32601)
    assert talk.reply(sessionId="S").methods == ["resume", "load", "new", "prompt"]
    assert talk.cost(0.5).usage.cost_usd == 0.5


def test_replayed_history_is_no_receipt_no_activity_and_no_result():
    talk = Talk(resume="S").greeted(LOADS).say(DONE)
    talk.update("tool_call", toolCallId="dead", title="sleep", status="in_progress").reply()
    talk.update("available_commands_update").update("user_message_chunk").say("x", session="other")
    assert (talk.receipts, talk.shown) == ([], [])
    assert talk.end().facts(Reported) == []
    assert talk.receipts == ["accepted"]


@pytest.mark.parametrize("how", ["error", "exit", "silence"])
def test_a_session_that_cannot_be_opened_is_given_up(how):
    talk = Talk(resume="S").greeted()
    if how == "error":
        talk.error(-32603, "OpenCode service failure")
    elif how == "silence":
        talk.driver.tick(0, 0)
        talk.driver.tick(PATIENCE, 0)
    talk.driver.exited(1, None)
    assert (talk.ending.cause, talk.ending.session_survives) == (Cause.SESSION, False)
    assert talk.receipts == ["deferred"]


@pytest.mark.parametrize("resume", [None, "S"])
def test_no_login_is_not_a_lost_session(resume):
    failure = Talk(resume=resume).greeted().error(-32000, "Authentication required").ending
    assert (failure.cause, failure.session_survives) == (Cause.ACCESS, True)


def test_writing_the_prompt_is_no_receipt():
    silent, working = Talk().prompted(), Talk().prompted().say("Looking")
    for talk in (silent, working):
        talk.driver.exited(-9, None)
    assert (silent.receipts, working.receipts) == (["unknown"], ["accepted"])
    assert working.shown == ["Looking"]
    assert Talk().prompted().error(-32602).receipts == ["rejected"]


def test_a_steer_is_never_sent_as_a_second_prompt():
    talk = Talk().prompted()
    talk.driver.steer(Steer("other", "Use tabs"))
    assert (talk.methods, talk.receipts) == (["new", "prompt"], ["rejected"])


def test_the_keeper_ends_the_wait_for_initialize(tmp_path, monkeypatch):
    talk, now = Talk(), [1_000.0]
    monkeypatch.setattr("midwatch.keeper.turn.time.monotonic", lambda: now[0])
    facts = []
    journal = type("Journal", (), {"add": facts.append, "flush": lambda self: None})()
    conversation = _Conversation(talk.driver, journal, tmp_path / "result")
    for step, over in ((0, False), (PATIENCE - 1, False), (1, True)):
        now[0] += step
        assert conversation.poll() is over
    assert facts[-1].failure.stage is Stage.LAUNCH and "initialize" in facts[-1].failure.message


def test_a_prompt_may_take_its_time():
    talk = Talk().prompted()
    talk.driver.tick(0, 0)
    talk.driver.tick(100 * PATIENCE, 0)
    assert not talk.driver.finished


def test_what_an_agent_lacks_is_said():
    assert "version 2" in Talk().reply(protocolVersion=2).ending.message
    assert "no session id" in Talk().greeted().reply().ending.message
    assert "no choice of model" in Talk(model="m").prompted().ending.message
    talk = Talk(model="m").greeted().reply(sessionId="S", configOptions=MODELS)
    assert talk.sent[-1]["params"] == {"sessionId": "S", "configId": "brain", "value": "m"}
    assert "refused the model m" in talk.error(-32602).ending.message


def test_stray_lines_change_nothing():
    talk = Talk().prompted()
    for line in ("Loaded credentials", "[]", '{"id": 1, "result": {}}', '{"method": 3}', "{}"):
        talk.driver.line(line)
    talk.update("from_the_future").update("tool_call_update", content=7, status="failed")
    assert talk.end(DONE, "a_new_reason").ending.result.outcome == "done"
    talk.driver.exited(-15, Stop.LINGERED)  # closing its input does not always end it
    assert talk.facts(Exited)[0].exit.kind is ExitKind.EXPECTED


# The result.


def test_the_last_marked_block_is_the_result():
    last = '```json result-D\n{"outcome": "progress", "summary": "a ``` b"}\n```\nBye.'
    talk = Talk().prompted().say(f"{DONE}\nNo: {last[:9]}").end(last[9:])
    assert (talk.ending.result.outcome, talk.ending.result.summary) == ("progress", "a ``` b")


@pytest.mark.parametrize(
    "text",
    ["Done", '{"outcome": "done"}', DONE.replace("-D", "-E"), DONE.replace("done", "x"), DONE[:25]],
    ids=["prose", "unmarked", "another turn's", "invalid", "cut off"],
)
def test_a_bad_result_is_asked_for_once_more(text):
    assert Talk().prompted().end(text).end(DONE).ending.result.outcome == "done"
    talk = Talk().prompted().end(text).end(text)
    assert talk.ending.result is None and talk.ending.fault
    assert (talk.methods, talk.receipts) == (["new", "prompt", "prompt"], ["accepted"])


def test_a_result_before_more_work_is_not_final():
    talk = Talk().prompted().say(DONE).update("tool_call", toolCallId="c").end()
    assert not talk.driver.finished


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("cancelled", Cause.CANCELLED),
        ("max_tokens", Cause.CONTEXT),
        ("max_turn_requests", Cause.UNKNOWN),
        ("refusal", Cause.INVALID_REQUEST),
    ],
)
def test_a_turn_cut_short(reason, cause):
    assert Talk().prompted().end("401 rate limit", reason).ending.cause is cause


# Permissions and cancelling.


def edit(*paths):
    return {"kind": "edit", "locations": [{"path": path} for path in paths]}


@pytest.mark.parametrize(
    ("call", "allowed"),
    [
        ({"kind": "read"}, "read-only workspace full"),
        ({"kind": "execute"}, "workspace full"),
        ({}, "workspace full"),
        (edit("/tree/a", "b/../c"), "workspace full"),
        (edit("/tree/a", "/etc/a"), "full"),
        (edit("/tree/../a"), "full"),
        (edit("/tree2/a"), "full"),
        (edit("~/a"), "full"),
        (edit(), "full"),
        (edit("a") | {"content": [{"type": "diff", "path": "/a"}]}, "full"),
        ({"kind": "delete", "rawInput": {"filePath": "../a"}}, "full"),
        ({"kind": "switch_mode"}, "full"),
    ],
)
def test_permission_follows_the_setting(call, allowed):
    for setting in Permissions:
        wanted = "allow_once" if setting in allowed.split() else "reject_once"
        assert Talk(permissions=setting).prompted().ask(**call) == wanted


def test_a_request_takes_its_kind_from_the_call():
    talk = Talk().prompted().update("tool_call", toolCallId="c", kind="edit", status="pending")
    assert talk.ask(kind="other", rawInput={"filepath": "/etc/a"}) == "reject_once"


def test_lasting_permission_is_given_only_with_full():
    assert Talk().prompted().ask(["allow_always"], **edit("a")) == "cancelled"
    assert Talk(permissions="full").prompted().ask(["allow_always"]) == "allow_always"


def test_an_agent_that_stops_at_a_refusal_is_told_to_go_on_but_not_for_ever():
    talk = Talk().prompted()
    for _ in range(MOST_NUDGES):
        talk.ask(**edit("/a"))
        assert "Go on" in talk.end().sent[-1]["params"]["prompt"][0]["text"]
    for _ in range(2):
        talk.ask(**edit("/a"))
        talk.end()
    assert talk.ending.fault


def test_other_requests_are_not_served():
    talk = Talk().prompted().feed(id=0, method="fs/write_text_file", params={"path": "/tree/a"})
    assert (talk.sent[-1]["id"], talk.sent[-1]["error"]["code"]) == (0, -32601)


@pytest.mark.parametrize("reason", ["cancelled", "end_turn"])
def test_cancelling(reason):
    talk = Talk("opencode").prompted()
    assert talk.driver.interrupt() and talk.ask(kind="read") == "cancelled"
    talk.end("", reason, usage={"inputTokens": 0, "outputTokens": 0})
    assert talk.driver.finished and talk.methods == ["new", "prompt", "cancel"]
    assert talk.facts(Reported | Failed | Used) == []


def test_cancelling_before_the_prompt_sends_none():
    talk = Talk().greeted()
    talk.driver.interrupt()
    talk.reply(sessionId="S").driver.exited(0, Stop.OPERATOR)
    assert (talk.methods, talk.receipts) == (["new"], ["deferred"])


# Usage and errors.

TOKENS = {"inputTokens": 100, "cachedReadTokens": 30, "outputTokens": 7, "thoughtTokens": 2}


@pytest.mark.parametrize(
    ("kind", "tools", "usage"),
    [
        ("gemini", True, Usage(200, 18)),
        ("opencode", False, Usage(260, 18)),
        ("opencode", True, Usage()),
        ("acp", False, Usage()),
    ],
)
def test_tokens_count_only_where_they_span_the_turn(kind, tools, usage):
    talk = Talk(kind).prompted()
    if tools:
        talk.update("tool_call", toolCallId="c")
    assert talk.end(usage=TOKENS).end(DONE, usage=TOKENS).usage == usage


def test_the_running_cost_becomes_this_turns():
    spent = Talk().prompted().cost(0.25).end(DONE).facts(Opened)[-1].cost
    talk = Talk(resume="S", spent=spent).prompted().cost(0.5).cost(0.75)
    assert (talk.sent[1]["params"]["sessionId"], talk.usage.cost_usd) == ("S", 0.5)
    assert (
        Talk(resume="S", spent=spent).greeted().cost(0.5).reply().cost(0.75).usage.cost_usd == 0.25
    )


def test_a_turn_that_spent_nothing_costs_zero():
    spent = Talk().prompted().cost(0.1234567896).end(DONE).facts(Opened)[-1].cost
    assert str(Talk(resume="S", spent=spent).prompted().cost(0.1234567896).usage.cost_usd) == "0.0"


@pytest.mark.parametrize("cost", [(-1,), ("2",), (1e99,), (0,), (0.5,), (2, "EUR")])
def test_an_unbelievable_cost_is_unknown(cost):
    assert Talk(resume="S", spent=1).prompted().cost(*cost).usage == Usage()


@pytest.mark.parametrize(
    ("code", "message", "cause"),
    [
        (401, "No", Cause.ACCESS),
        (400, "API key not valid. Please pass a valid API key.", Cause.ACCESS),
        (429, "Rate limit exceeded. Try again later.", Cause.RATE_LIMIT),
        (429, "You have exhausted your daily quota on this model.", Cause.USAGE_LIMIT),
        (500, "No", Cause.AVAILABILITY),
        (500, "exception TypeError: fetch failed sending request", Cause.TRANSPORT),
        (400, "The input token count (9) exceeds the maximum", Cause.CONTEXT),
        (404, "No such model", Cause.INVALID_REQUEST),
        (-32603, "Internal error: Incorrect API key provided", Cause.ACCESS),
        (-32603, "Internal error: Rate limit reached", Cause.RATE_LIMIT),
        (-32603, "Internal error: You exceeded your current quota", Cause.BILLING),
        (-32603, "Internal error: Overloaded", Cause.AVAILABILITY),
        (-32603, "Internal error: something new", Cause.UNKNOWN),
    ],
)
def test_errors(code, message, cause):
    failure = Talk().prompted().error(code, message, errorName="APIError").ending
    assert (failure.cause, failure.message) == (cause, message)
    assert failure.session_survives == (cause is not Cause.CONTEXT)


# The programs that work by name.


def test_gemini_gets_its_model_and_its_trust():
    talk = Talk("gemini", "S", spent=1, model="m").prompted()
    assert talk.driver.interactive_argv() == ["gemini", "--model", "m", "--resume", "S"]
    assert talk.driver.argv()[:4] == ["gemini", "--model", "m", "--acp"]
    assert talk.methods == ["resume", "prompt"]
    assert set(talk.driver.env) == {"GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE"}
    assert "GEMINI_CLI_TRUST_WORKSPACE" not in Talk("gemini", permissions="read-only").driver.env


def test_opencode_gets_a_new_password_and_no_looser_rules():
    one, other = Talk("opencode").driver.env, Talk("opencode", permissions="read-only").driver.env
    assert one["OPENCODE_SERVER_PASSWORD"] != other["OPENCODE_SERVER_PASSWORD"]
    assert "OPENCODE_PERMISSION" not in one
    assert set(json.loads(other["OPENCODE_PERMISSION"]).values()) == {"deny"}
