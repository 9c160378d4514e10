"""What happens to a task after a turn. This is the whole repair loop, as pure rules.

`wants_candidate` says whether the turn's work goes to the checks. `decide` then takes the turn and
the verdict, if there is one, and gives the task's next state.
"""

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core import budgets, durations
from midwatch.core.failures import Cause, ExitKind, Failure, Stage
from midwatch.core.findings import Effect, Hold
from midwatch.core.jobs import Stop
from midwatch.core.records import Candidate, Cooldown, Counts, Task, Topic, Turn
from midwatch.core.results import Ask, Outcome, Role, WorkerResult
from midwatch.core.settings import Limits
from midwatch.core.states import CandidateState, DeliveryState, TaskState
from midwatch.core.text import clip, count, excerpt, first_line, one_line
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.wording import findings

IDLE_TURNS = 3
TEMPORARY_FAULTS = 5
_BACK_OFF = (5, 15, 45, 135, 300)  # seconds; the last repeats
_NO_VERDICT = "stopped before its verdict; the work is kept"


class Decision(Struct, frozen=True):
    state: TaskState
    counts: Counts
    note: str  # one line for the operator
    feedback: str = ""  # for the next brief
    sleep: float = 0
    cooldown: Cooldown | None = None
    topic: Topic | None = None
    ask: Ask | None = None
    hold: Hold | None = None  # what `ask` is about
    warning: bool = False  # `note` tells of a hold or a flag


def wants_candidate(task: Task, result: WorkerResult | None) -> bool:
    match result and result.outcome:
        case Outcome.DONE:
            return task.work is not None or task.landings > 0
        case Outcome.NO_CHANGE:
            return task.work is None
        case Outcome.PROGRESS:
            return task.work is not None
    return False


def decide(
    task: Task,
    turn: Turn,
    delivery: DeliveryState,
    candidate: Candidate | None,
    limits: Limits,
    now: float,
    earlier: Cooldown | None = None,
) -> Decision:
    """`earlier` is the agent's last cooldown, if no turn has worked since."""
    if task.state is TaskState.CANCELLED and not (candidate and candidate.verdict):
        return Decision(task.state, task.counts, "cancelled; the work is kept")
    changed = turn.capture is not None and turn.capture.changed
    counts = replace(task.counts, idle=0) if changed else task.counts
    spent = replace(counts, idle=counts.idle + (not changed), unlanded=counts.unlanded + 1)
    if turn.launch.attached:  # the operator's hand resets what parks a task
        counts = spent = Counts()
    elif turn.role is not Role.WORKER:  # they are not meant to change or land anything
        spent = counts
    if turn.capture and (fault := turn.capture.fault):
        told = f"Your work cannot land, because {fault}. Fix the cause, and bring that back."
        decision = _refuse(spent, f"refused: {fault}", told)
    elif turn.claim is None:
        decision = _without_result(task, turn, counts, spent, now, earlier)
    elif candidate is None and not turn.lane and wants_candidate(task, turn.claim):
        decision = Decision(TaskState.READY, counts, _NO_VERDICT)  # cancelled, and since retried
    elif candidate is None:
        decision = _without_candidate(turn.claim, replace(spent, faults=0, rests=0))
    else:
        decision = after_verdict(candidate, turn.claim, replace(spent, faults=0, rests=0))
    remarks = list(turn.capture.notes) if turn.capture else []
    if turn.launch.attached:
        remarks.append("The operator has worked in your worktree. Look at it before you go on.")
    elif delivery is DeliveryState.UNKNOWN:
        remarks.append("The last brief may or may not have reached you: do nothing twice.")
    feedback = "\n\n".join(filter(None, [*remarks, decision.feedback]))
    return park_if_due(replace(decision, feedback=feedback), limits)


def refuse_result(task: Task, why: str, limits: Limits) -> Decision:
    """For a leader's or reviewer's result that is well formed, and cannot be acted on."""
    return park_if_due(_refuse(task.counts, f"refused: {why}", f"Refused: {why}."), limits)


def after_verdict(candidate: Candidate, result: WorkerResult, counts: Counts) -> Decision:
    verdict = candidate.verdict
    if verdict is None or candidate.state is CandidateState.DROPPED:
        return Decision(TaskState.READY, counts, _NO_VERDICT)
    if verdict.ruling is Ruling.HELD:
        return _after_hold(candidate, verdict, result, replace(counts, holds=counts.holds + 1))
    if candidate.state is CandidateState.REFUSED:
        reason, evidence = findings.reason(verdict), findings.evidence_text(verdict.findings)
        feedback = f"Your work was refused: {reason}\n\n{evidence}".rstrip()
        counts = _attempt(counts) if candidate.closes else counts
        return Decision(TaskState.READY, counts, f"refused: {reason}", feedback)
    if candidate.state is CandidateState.LANDED:
        note = f"landed {(candidate.commit or '')[:8]} {first_line(candidate.message)}"
        if flags := findings.flags(verdict):
            note += f" (flagged: {flags[0]})"
        state = TaskState.DONE if candidate.closes else TaskState.READY
        return Decision(state, Counts(), note, warning=bool(flags))
    if not candidate.closes:
        return Decision(TaskState.READY, counts, "passed, with nothing new to land")
    if result.outcome is Outcome.NO_CHANGE:
        return Decision(TaskState.DONE, Counts(), f"no change needed: {one_line(result.summary)}")
    return Decision(TaskState.DONE, Counts(), "done; its work is already on the branch")


def _after_hold(
    candidate: Candidate, verdict: Verdict, result: WorkerResult, counts: Counts
) -> Decision:
    """The worker hears of it once. The second time it is for the operator to decide."""
    note, holds = f"held: {findings.reason(verdict)}", verdict.having(Effect.HOLD)
    found = "\n".join(f"- {each}" for each in findings.holds(verdict))
    if counts.holds < 2:
        feedback = (
            f"The checks passed, but your work was held:\n{found}\n\nIf the task requires that, "
            f"leave it, report `{result.outcome}` again and say why in the summary: the operator "
            "will decide. Otherwise undo it, and fix the code instead.\n\n"
            + findings.evidence_text(holds)
        )
        return Decision(TaskState.READY, counts, note, feedback, warning=True)
    hold = Hold(holds, result.summary)
    ask = Ask(findings.hold_text(candidate.task, hold), ["approve", "reject"])
    decision = Decision(TaskState.ASKING, counts, note, f"Your work was held:\n{found}")
    return replace(decision, topic=Topic.APPROVAL, ask=ask, hold=hold, warning=True)


def _without_candidate(result: WorkerResult, counts: Counts) -> Decision:
    match result.outcome:
        case Outcome.DONE:
            return _refuse(
                counts,
                "refused: it said done, but changed nothing",
                "You reported `done`, but no file has changed in any turn of this task. Do the "
                "work, or report `no_change` with the reason if nothing needs doing.",
            )
        case Outcome.NO_CHANGE:
            return _refuse(
                counts,
                "refused: it said no change, but left changes",
                "You reported `no_change`, but the worktree has changes (`git diff HEAD`). "
                "Report `done` if they should land, or undo them.",
            )
        case Outcome.REPAIR:
            return _refuse(
                counts,
                f"needs repair: {one_line(result.summary)}",
                f"You reported that something must be fixed first. Fix it:\n{result.summary}",
            )
        case Outcome.REPLAN:
            text = f"The worker says that the task as written is wrong: {result.summary}"
            ask = Ask(f"{text}\nSay what it should do instead, or answer cancel.", ["cancel"])
            return Decision(TaskState.PARKED, counts, "wants a replan", topic=Topic.REPLAN, ask=ask)
        case Outcome.QUESTION:
            note = "has a question"
            return Decision(TaskState.ASKING, counts, note, topic=Topic.WORKER, ask=result.question)
        case Outcome.BLOCKED:
            text = f"The worker says that its environment is broken: {result.summary}"
            ask = Ask(f"{text}\nFix that and answer retry, or answer with advice.", ["retry"])
            note, counts = "its environment is broken", replace(counts, idle=0)
            return Decision(TaskState.ASKING, counts, note, topic=Topic.ENVIRONMENT, ask=ask)
        case Outcome.WAIT:
            sleep = result.wait_seconds or 0
            note = f"waits {durations.show(sleep)}: {one_line(result.summary)}".rstrip(": ")
            return Decision(TaskState.SLEEPING, counts, note, sleep=sleep)
        case Outcome.PROGRESS:
            return Decision(TaskState.READY, counts, "goes on, with nothing to land yet")


def _without_result(
    task: Task, turn: Turn, counts: Counts, spent: Counts, now: float, earlier: Cooldown | None
) -> Decision:
    stop = turn.exit.stop if turn.exit else None
    if stop in (Stop.OPERATOR, Stop.SHUTDOWN):
        told = "Your last turn was stopped from outside. Its edits are in the worktree: go on."
        return Decision(TaskState.READY, counts, "stopped; the work is kept", _also(told, task))
    if stop is Stop.LIMIT:
        told = "Your last turn was stopped by a limit on spending. Its edits are kept: go on."
        note = "stopped at a limit on spending; the work is kept"
        return Decision(TaskState.READY, counts, note, _also(told, task))
    if stop is Stop.DEADLINE:
        limit = durations.show(turn.launch.time_limit)
        return _refuse(
            spent,
            f"ran out of time after {limit}; the work is kept",
            f"Your last turn was stopped at its time limit of {limit}. Its edits are in the "
            "worktree. Take a smaller step, and report `progress` before time runs out.",
        )
    if stop is Stop.MEMORY:
        return _refuse(
            spent,
            "stopped for using too much memory (`limits.memory`); the work is kept",
            "Your last turn was stopped, because its processes together used too much memory. Its "
            "edits are in the worktree. Look for a loop that never ends, or run less at once.",
        )
    if turn.failure:
        return _after_failure(task, turn, turn.failure, counts, spent, now, earlier)
    if turn.exit and turn.exit.kind is ExitKind.UNKNOWN:
        told = (
            "Your last turn was lost: its process was killed or the machine restarted. Every "
            "edit that had reached the disk is in the worktree, and some may be half done."
        )
        counts = replace(counts, unlanded=spent.unlanded)
        return Decision(TaskState.READY, counts, "lost; the work is kept", _also(told, task))
    fault = turn.fault or "the agent ended without one"
    return _refuse(
        spent,
        f"no valid result: {fault}",
        f"Your last turn gave no valid result: {fault}. Its edits are in the worktree. "
        "End this turn with the result described below.",
    )


def _after_failure(
    task: Task,
    turn: Turn,
    failure: Failure,
    counts: Counts,
    spent: Counts,
    now: float,
    earlier: Cooldown | None,
) -> Decision:
    agent, cause = turn.launch.agent.name, failure.cause
    said = first_line(failure.message, 200)
    unchanged = Decision(TaskState.READY, counts, "", task.feedback)
    streak = _streak(turn, cause, earlier)
    if cause.is_outage or (cause is Cause.ACCESS and streak == 1):  # a login may be renewing itself
        wait: float = _BACK_OFF[min(streak, len(_BACK_OFF)) - 1]
        note = f"{cause.replace('_', ' ')} fault, {agent} waits for {durations.show(wait)}: {said}"
        text = (
            f"The service of {agent} keeps failing: {said}\nIt is tried again at least every "
            f"{durations.show(_BACK_OFF[-1])}, which costs no turns, until it is back."
        )
        is_news = earlier and earlier.streak < streak == 2
        cooldown = Cooldown(id=agent, until=now + wait, reason=note, cause=cause, streak=streak)
        notice = Ask(text, ["ok", "retry"]) if is_news else None
        return replace(unchanged, note=note, cooldown=cooldown, topic=Topic.COOLDOWN, ask=notice)
    if failure.stage in (Stage.SETUP, Stage.LAUNCH) or cause in (Cause.ACCESS, Cause.BILLING):
        text = f"{agent} cannot work: {clip(failure.message, 2_000)}\nFix that, then answer retry."
        ask = Ask(text, ["retry"])
        return replace(unchanged, note=f"{agent} cannot work", topic=Topic.AGENT, ask=ask)
    if cause is Cause.USAGE_LIMIT:
        # The reset may have come while no controller was there to settle the turn.
        resets_at = budgets.believable_reset(failure.resets_at, min(turn.created_at, now))
        # An agent that keeps naming a reset a moment away is believed less and less.
        soonest = min(4**counts.rests, budgets.UNKNOWN_COOLDOWN)
        wait = max(resets_at - now, soonest) if resets_at else budgets.UNKNOWN_COOLDOWN
        note = f"{agent} hit its usage limit and waits for {durations.show(wait)}"
        cooldown = Cooldown(id=agent, until=now + wait, reason=note)
        text = f"{agent} has hit a usage limit and names no reset, so it is tried hourly: {said}"
        notice = None if resets_at else Ask(text, ["ok", "retry"])
        counts = replace(counts, rests=counts.rests + 1)
        return replace(
            unchanged, counts=counts, note=note, cooldown=cooldown, topic=Topic.COOLDOWN, ask=notice
        )
    if cause is Cause.SESSION:
        counts = replace(counts, faults=counts.faults + 1)
        if not failure.session_survives:
            return replace(unchanged, counts=counts, note=f"starts a new session: {said}")
        sleep = 5 * 3 ** (counts.faults - 1)
        note = f"{cause.replace('_', ' ')} fault, next try in {durations.show(sleep)}: {said}"
        return replace(unchanged, state=TaskState.SLEEPING, counts=counts, note=note, sleep=sleep)
    told = f"Your last turn failed. Its edits are in the worktree.\n\n{failure.message}"
    return _refuse(spent, f"failed: {said}", _also(told, task))


def _streak(turn: Turn, cause: Cause, earlier: Cooldown | None) -> int:
    """How many tries in a row have failed in this way. Turns that ran side by side are one try."""
    if earlier is None or not (
        cause is earlier.cause or (cause.is_outage and earlier.cause.is_outage)
    ):
        return 1
    return earlier.streak + (1 if turn.created_at >= earlier.until else 0)


def park_if_due(decision: Decision, limits: Limits) -> Decision:
    counts = decision.counts
    if decision.topic is Topic.APPROVAL:
        return decision
    if counts.attempts >= limits.attempts:
        why = f"{count(counts.attempts, 'turn')} in a row refused or failed"
    elif counts.idle >= IDLE_TURNS:
        why = f"{counts.idle} turns in a row changed nothing"
    elif counts.unlanded >= limits.task_turns:
        why = f"{count(counts.unlanded, 'turn')} without a landing"
    elif counts.faults > TEMPORARY_FAULTS:
        why = f"the agent's session failed {counts.faults} times in a row"
    else:
        return decision
    last = decision.ask.text if decision.ask else decision.note
    text = f"Parked: {why}. Last turn: {last}\nAnswer retry, cancel, or with advice."
    ask = Ask(text, ["retry", "cancel"])
    return replace(decision, state=TaskState.PARKED, topic=Topic.PARKED, ask=ask, sleep=0)


def _refuse(counts: Counts, note: str, feedback: str) -> Decision:
    return Decision(TaskState.READY, _attempt(counts), note, feedback)


def _attempt(counts: Counts) -> Counts:
    return replace(counts, attempts=counts.attempts + 1)


def _also(told: str, task: Task) -> str:
    """A turn that was cut short has not dealt with the refusal that it was briefed on."""
    earlier = task.feedback.replace(told, "").strip()
    return excerpt(f"{told}\n\n{earlier}".rstrip(), 16_000)
