"""Drivers fed with lines: what the real programs cannot be made to do, or only slowly."""

import json

import pytest

from midwatch.agents import DRIVERS
from midwatch.agents.driver import Place
from midwatch.core.failures import Cause, ExitKind, Stage
from midwatch.core.jobs import Fence, Launch, Steer, Stop
from midwatch.core.observations import (
    Captured,
    Child,
    Delivered,
    Exited,
    Failed,
    Observation,
    Opened,
    Reported,
    Used,
)
from midwatch.core.settings import Agent, Permissions
from midwatch.core.usage import Usage
from midwatch.lifecycle.observing import apply
from midwatch.system.crash import Step
from support.jobs import turn_job
from support.peers import spoilt
from support.peers.codex import event

DONE = {"outcome": "done"}
both = pytest.mark.parametrize("kind", ["codex", "claude"])


class Talk:
    def __init__(self, kind, resume=None, permissions="workspace", as_root=False):
        agent = Agent(kind, kind, [kind], None, Permissions(permissions))
        job = turn_job(Fence("g/1", "session", 1, "prompt"), Launch(agent, "base", None, resume, 1))
        self.driver = DRIVERS[kind](job, Place("/worktree", "/brief", as_root))
        self.driver.begin()

    def feed(self, *messages):
        for message in messages:
            self.driver.line(message if isinstance(message, str) else json.dumps(message))
        return self

    @property
    def sent(self):
        return [json.loads(line) for line in self.driver.outbox.splitlines()]

    def facts(self, kind):
        return [fact for fact in self.driver.facts if isinstance(fact, kind)]

    def receipts(self, delivery="prompt"):
        return [fact.state for fact in self.facts(Delivered) if fact.delivery == delivery]

    @property
    def ending(self):
        (ending,) = self.facts(Reported | Failed)
        return ending

    @property
    def usage(self):
        return self.facts(Used)[-1].usage


def tokens(total, last, thread="T", turn="U"):
    parts = {"total": total, "last": last}
    usage = {name: {"inputTokens": n, "outputTokens": n // 10} for name, n in parts.items()}
    return event("thread/tokenUsage/updated", thread, turnId=turn, tokenUsage=usage)


def codex_answer(thread="T"):
    return [
        event("item/completed", thread, item={"type": "agentMessage", "text": json.dumps(DONE)}),
        event("turn/completed", thread, turn={"status": "completed"}),
    ]


def codex_failure(info, message="Failed"):
    error = {"codexErrorInfo": info, "message": message}
    return event("turn/completed", turn={"status": "failed", "error": error})


def result(**more):
    return {"type": "result", "subtype": "success", "is_error": False, **more}


def lifecycle(delivery, state):
    return {"type": "command_lifecycle", "command_uuid": delivery, "state": state}


def child_starts(kind, id):
    if kind == "codex":
        return [event("turn/started", f"thread-{id}", turn={"id": id})]
    return [{"type": "system", "subtype": "task_started", "run_id": id, "task_type": "local_agent"}]


def child_reports(kind, id, text):
    if kind == "codex":
        return [
            event("item/completed", f"thread-{id}", item={"type": "agentMessage", "text": text}),
            event("turn/completed", f"thread-{id}", turn={"id": id, "status": "completed"}),
        ]
    said = {"run_id": id, "status": "completed", "summary": text}
    return [{"type": "system", "subtype": "task_notification", **said}]


OPENING = {
    "codex": [
        {"id": 1, "result": {}},
        {"id": 2, "result": {"thread": {"id": "T"}}},
        {"id": 3, "result": {"turn": {"id": "U"}}},
    ],
    "claude": [{"type": "system", "subtype": "init", "session_id": "T"}],
}
CLOSING = {
    "codex": codex_answer(),
    "claude": [result(structured_output=DONE, user_message_uuids=["prompt"])],
}
CALL = {"id": "m", "usage": {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 1}}
MIDDLE = {
    "codex": [
        event("item/started", item={"type": "userMessage", "clientId": "prompt"}),
        event("item/started", item={"type": "fileChange", "changes": [{"path": "a"}]}),
        event("item/completed", item={"type": "commandExecution", "aggregatedOutput": "out"}),
        event("account/rateLimits/updated", rateLimits={"primary": {"usedPercent": 1}}),
        tokens(100, 100),
        {"id": 0, "method": "item/fileChange/requestApproval"},
        codex_failure({"httpConnectionFailed": {"httpStatusCode": 500}}),
    ],
    "claude": [
        lifecycle("prompt", "started"),
        {"type": "assistant", "message": CALL | {"content": [{"type": "tool_use", "name": "X"}]}},
        {"type": "user", "message": {"content": [{"content": [{"text": "out"}]}]}},
        {"type": "system", "subtype": "api_retry", "attempt": 1, "error_status": 500},
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1}},
        result(model_usage_since_last_result={"m": {"inputTokens": 1, "costUSD": 1}}),
        result(is_error=True, errors=["Failed"], api_error_status=500),
    ],
}


def running(kind, **options):
    return Talk(kind, **options).feed(*OPENING[kind])


@both
def test_garbage_does_not_disturb_a_turn(kind):
    garbage = ["", "Warning: é", "{", "[]", "7", "null", "{}", "[" * 100_000, '{"id": 1e999}']
    garbage += [{"type": "new"}, {"method": "new"}, {"id": 99, "result": {}}]
    garbage += [{"type": "system", "subtype": "init"}, {"method": "turn/completed"}]
    talk = Talk(kind)
    for message in (*OPENING[kind], *CLOSING[kind]):
        talk.feed(*garbage, message)
    assert talk.facts(Opened) == [Opened("T")]
    assert talk.ending.result.outcome == "done"


@both
def test_with_any_field_of_a_wrong_type_a_turn_still_ends_once(kind):
    child = [*child_starts(kind, "c"), *child_reports(kind, "c", "Found")]
    messages = [*OPENING[kind], *child, *MIDDLE[kind], *CLOSING[kind]]
    for index, message in enumerate(messages):
        for wrong in spoilt(message):
            talk = Talk(kind).feed(*messages[:index], wrong, *messages[index + 1 :])
            talk.driver.exited(0, None)
            assert len(talk.facts(Reported | Failed)) == len(talk.receipts()) == 1, wrong


@both
def test_a_result_proves_acceptance_and_the_first_one_stands(kind):
    talk = running(kind)
    assert talk.receipts() == []
    talk.feed(*CLOSING[kind], MIDDLE[kind][-1])
    assert talk.receipts() == ["accepted"]
    assert talk.ending.result.outcome == "done"
    assert talk.driver.finished and talk.driver.input_ended


@both
def test_an_exit_without_a_result_is_a_failure_whatever_the_code(kind):
    talk = running(kind)
    talk.driver.error_line("panic: out of cheese")
    talk.driver.exited(0, None)
    assert "out of cheese" in talk.ending.failure.message
    assert talk.receipts() == ["unknown"]
    assert talk.facts(Exited)[0].exit.kind is ExitKind.ABNORMAL
    assert talk.facts(Used) == []  # unknown, which is not zero


@both
def test_a_steer_after_the_result_is_deferred(kind):
    talk = running(kind).feed(*CLOSING[kind])
    talk.driver.steer(Steer("late", "Too late"))
    talk.driver.exited(0, None)
    assert b"Too late" not in talk.driver.outbox
    assert talk.receipts("late") == ["deferred"]


@both
def test_what_the_agent_says_is_never_classified(kind):
    text = "401 unauthorized: usage limit reached, quota exceeded"
    talk = running(kind).feed(
        event("item/completed", item={"type": "agentMessage", "text": text}),
        {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
        MIDDLE[kind][-1],
    )
    assert talk.ending.failure.cause is Cause.AVAILABILITY


@both
def test_children_that_report_in_time_late_and_never(kind, project):
    talk = running(kind)
    for id in ("early", "late", "never"):
        talk.feed(*child_starts(kind, id))
    assert not talk.feed(*child_reports(kind, "early", json.dumps(DONE))).driver.finished
    late = child_reports(kind, "late", "Found a leak" + "!" * 10_000)
    talk.feed(*CLOSING[kind], *late, *late).driver.exited(0, None)
    assert max(len(child.text) for child in talk.facts(Child)) <= 300

    project.agent("true")
    project.run(env={"MIDWATCH_CRASH_AT": "after:store_turn"}, code=-9)
    facts = [*talk.driver.facts, Captured(None)]
    with project.store() as store:
        for _ in ("first", "replayed"):
            with store.transaction(Step.INGEST):
                turn = store.turns.get("g/t1/1")
                apply(
                    store, turn, [Observation(n, 0, turn.fence, f) for n, f in enumerate(facts, 1)]
                )
        states = {child.id: child.state for child in store.turns.get(turn.id).children}
        assert states == {"early": "finished", "late": "finished", "never": "detached"}
        (notice,) = store.questions.open("g")
        assert "Found a leak" in notice.text


# Codex.


def test_codex_is_stopped_before_it_has_the_brief():
    talk = Talk("codex")
    talk.driver.interrupt()
    talk.feed(*OPENING["codex"]).driver.exited(0, Stop.OPERATOR)
    assert b"Do the work" not in talk.driver.outbox
    assert talk.receipts() == ["deferred"]


def test_codex_gets_an_early_steer_once_the_turn_runs_and_may_refuse_it():
    talk = Talk("codex")
    talk.driver.steer(Steer("steer", "Use tabs"))
    assert b"Use tabs" not in talk.driver.outbox
    request = talk.feed(*OPENING["codex"]).sent[-1]
    assert (request["method"], request["params"]["expectedTurnId"]) == ("turn/steer", "U")
    talk.feed(*codex_answer(), {"id": request["id"], "error": {"message": "no active turn"}})
    assert talk.receipts("steer") == ["deferred"]


def test_codex_requests_are_declined_and_not_taken_for_replies():
    talk = Talk("codex").feed({"id": 1, "method": "item/commandExecution/requestApproval"})
    assert talk.sent[-1] == {"id": 1, "result": {"decision": "decline"}}
    assert "error" in talk.feed({"id": "x", "method": "mcpServer/elicitation/request"}).sent[-1]
    assert talk.feed(*OPENING["codex"], *codex_answer()).ending.result.outcome == "done"


def test_codex_errors_are_not_final():
    talk = running("codex").feed(event("error", error={"message": "Retrying"}, willRetry=True))
    assert talk.feed(*codex_answer()).ending.result.outcome == "done"


def test_codex_losing_the_race_for_its_database_is_a_passing_fault():
    talk = Talk("codex")
    talk.driver.error_line("Error: failed to initialize sqlite state runtime under /home/.codex")
    talk.driver.exited(1, None)
    failure = talk.ending.failure
    assert (failure.cause, failure.stage) == (Cause.AVAILABILITY, Stage.SESSION)
    assert talk.receipts() == ["deferred"]


def test_codex_refuses_the_brief():
    talk = Talk("codex").feed(*OPENING["codex"][:2], {"id": 3, "error": {"message": "Too long"}})
    assert talk.receipts() == ["rejected"]
    assert talk.ending.failure.cause is Cause.INVALID_REQUEST


def test_codex_usage_with_a_replay_a_repeat_an_overflow_and_a_late_subagent():
    talk = running("codex", resume="T").feed(tokens(5_000, 900, turn="old"))
    assert talk.facts(Used) == []
    broken = event("thread/tokenUsage/updated", turnId="U", tokenUsage=None)
    talk.feed(tokens(5_100, 100), broken, tokens(5_100, 100), tokens(0, 0), tokens(200, 200))
    assert talk.usage == Usage(300, 30)
    assert not talk.feed(*codex_answer("child")).driver.finished
    assert talk.feed(*codex_answer(), tokens(440, 40, "child")).usage == Usage(340, 34)


@pytest.mark.parametrize(("weekly_use", "reset"), [(40, 1_000), (100, 9_000)])
def test_codex_rests_until_every_full_window_has_reset(weekly_use, reset):
    limits = {
        "primary": {"usedPercent": 100, "resetsAt": 1_000},
        "secondary": {"usedPercent": weekly_use, "resetsAt": 9_000},
    }
    updates = (event("account/rateLimits/updated", rateLimits=given) for given in (limits, {}))
    talk = running("codex").feed(*updates, codex_failure("usageLimitExceeded"))
    assert talk.ending.failure.resets_at == reset


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ("unauthorized", Cause.ACCESS),
        ({"responseTooManyFailedAttempts": {"httpStatusCode": 429}}, Cause.RATE_LIMIT),
        ({"httpConnectionFailed": {"httpStatusCode": None}}, Cause.TRANSPORT),
        ("somethingNew", Cause.UNKNOWN),
    ],
)
def test_codex_causes(info, cause):
    assert running("codex").feed(codex_failure(info)).ending.failure.cause is cause


# Claude Code.


@pytest.mark.parametrize("as_root", [False, True])
def test_claude_bypasses_permissions_only_where_it_would_start(as_root):
    argv = Talk("claude", permissions="full", as_root=as_root).driver.argv()
    mode = argv[argv.index("--permission-mode") + 1]
    assert mode == ("dontAsk" if as_root else "bypassPermissions")


def test_claude_a_result_of_background_work_counts_but_ends_nothing():
    spent = {"model_usage_since_last_result": {"m": {"inputTokens": 9, "outputTokens": 2}}}
    talk = running("claude").feed(result(origin={"kind": "task-notification"}, **spent))
    assert not talk.driver.finished
    assert talk.feed(result(structured_output=DONE, **spent)).usage == Usage(18, 4)


def test_claude_a_call_printed_block_by_block_is_counted_once():
    message = {"type": "assistant", "message": CALL}
    assert running("claude").feed(message, message).usage == Usage(7, 1, cached_tokens=2)


def test_claude_is_left_to_retry_a_failing_service_but_not_a_refused_login():
    def retry(attempt, error):
        said = {"attempt": attempt, "error": error, "error_status": 500}
        return {"type": "system", "subtype": "api_retry", **said}

    talk = running("claude").feed(retry(9, "server_error"), retry(1, "authentication_failed"))
    assert not talk.driver.finished
    assert talk.feed(retry(2, "authentication_failed")).ending.failure.cause is Cause.ACCESS


def test_claude_requests_get_an_answer():
    answer = running("claude").feed({"type": "control_request", "request_id": "r"}).sent[-1]
    assert (answer["response"]["request_id"], answer["response"]["subtype"]) == ("r", "error")


def test_claude_refuses_to_start():
    talk = Talk("claude")
    talk.driver.error_line("error: unknown option '--json-schema'")
    talk.driver.exited(1, None)
    assert talk.ending.failure.stage is Stage.LAUNCH
    assert "unknown option" in talk.ending.failure.message
