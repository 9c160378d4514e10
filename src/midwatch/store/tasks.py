"""The changes to tasks that both the controller and the operator make, inside a transaction."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from midwatch.core.jobs import Stop
from midwatch.core.records import Candidate, Counts, Dependency, Goal, Task, Topic, Turn
from midwatch.core.results import Ask
from midwatch.core.states import CandidateState, GoalState, TaskState
from midwatch.core.text import some
from midwatch.store import jobs, questions
from midwatch.store.store import Store

OPEN = "state IN ({})".format(", ".join(f"'{state}'" for state in TaskState if not state.closed))


class NewTask(Struct, frozen=True):
    title: str
    details: str = ""
    source: str | None = None
    checks: list[str] = []
    scope: list[str] = []


def add(store: Store, goal: Goal, new: NewTask) -> Task:
    last = store.tasks.first("goal = ? ORDER BY number DESC", goal.id)
    number = last.number + 1 if last else 1
    task = Task(
        id=f"{goal.id}/t{number}",
        goal=goal.id,
        number=number,
        title=new.title,
        details=new.details,
        source=new.source,
        checks=new.checks,
        scope=new.scope,
        state=TaskState.READY,
    )
    return store.tasks.insert(task)


def make_wait(store: Store, new: Task, after: Sequence[str]) -> Task:
    """Give a task that was just added its dependencies. The caller rules out cycles."""
    for other in dict.fromkeys(after):
        id = f"{new.id} {other}"
        store.dependencies.insert(Dependency(id=id, goal=new.goal, task=new.id, after=other))
    if awaited := waits_for(store, new.id):
        new = store.tasks.update(new, state=TaskState.BLOCKED)
    for task in awaited:
        _say_what_it_blocks(store, task)
    return new


def reopen_goal(store: Store, goal: Goal) -> None:
    if goal.state is not GoalState.ACTIVE:
        store.goals.update(goal, state=GoalState.ACTIVE, closed_at=None)
        store.log(goal.id, "reopened", "reopened")


def close_goal(store: Store, goal: Goal, state: GoalState, why: str) -> None:
    store.goals.update(goal, state=state, closed_at=store.now(), paused=False)
    for question in questions.open_in(store, goal.id):
        questions.withdraw(store, goal.id, question.key)
    store.log(goal.id, state, why)


def waits_for(store: Store, task: str) -> list[Task]:
    listed = "SELECT after FROM dependencies WHERE task = ?"
    return store.tasks.where(f"id IN ({listed}) AND state != 'done'", task)


def blocked_by(store: Store, task: str) -> list[Task]:
    listed = "SELECT task FROM dependencies WHERE after = ?"
    return store.tasks.where(f"id IN ({listed}) AND state = 'blocked'", task)


def release_dependants(store: Store, done: Task) -> None:
    for task in blocked_by(store, done.id):
        if not waits_for(store, task.id):
            store.tasks.update(task, state=TaskState.READY)


def unsettled_turn(store: Store, task: Task) -> Turn | None:
    return store.turns.first("goal = ? AND task = ? AND phase != 'settled'", task.goal, task.id)


def open_candidate(store: Store, task: Task) -> Candidate | None:
    return store.candidates.first("goal = ? AND task = ? AND closed_at IS NULL", task.goal, task.id)


def last_candidate(store: Store, task: Task) -> Candidate | None:
    return store.candidates.first("task = ? ORDER BY rowid DESC", task.id)


def next_candidate_id(store: Store, task: Task) -> str:
    return f"{task.id}/c{store.candidates.count('task = ?', task.id) + 1}"


def cancel(store: Store, task: Task) -> None:
    task = store.tasks.update(task, state=TaskState.CANCELLED, wake_at=None, note="cancelled")
    store.log(task.id, "cancelled", "cancelled")
    jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
    questions.withdraw(store, task.goal, task.id)
    for related in (task, *waits_for(store, task.id)):
        _say_what_it_blocks(store, related)


def cancel_goal(store: Store, goal: Goal) -> None:
    close_goal(store, goal, GoalState.CANCELLED, "cancelled")
    jobs.request_stop(store, goal.id, Stop.OPERATOR)
    for task in store.tasks.where(f"goal = ? AND {OPEN}", goal.id):
        store.tasks.update(task, state=TaskState.CANCELLED, wake_at=None, note="cancelled")


def retry(store: Store, task: Task, *, recheck: bool) -> None:
    """Reset the counts and wake the task. With `recheck`, refused work gets another check first."""
    questions.withdraw(store, task.goal, task.id)
    last = last_candidate(store, task)
    if unsettled_turn(store, task) or open_candidate(store, task):
        state = TaskState.RUNNING
    elif waits_for(store, task.id):
        state = TaskState.BLOCKED
    elif recheck and last and last.state in _UNLANDED and _is_current(store, last, task):
        state = TaskState.RUNNING
        store.candidates.insert(_again(store, task, last))
        goal = store.goals.get(task.goal)
        store.goals.update(goal, generation=goal.generation + 1)
    else:
        state = TaskState.READY
    store.tasks.update(task, state=state, counts=Counts(), wake_at=None, note="")
    for before in waits_for(store, task.id):
        _say_what_it_blocks(store, before)


def approve(store: Store, task: Task) -> None:
    """Send the held candidate through again. These findings, and no others, will not hold it."""
    held = last_candidate(store, task)
    assert held and held.verdict
    store.candidates.insert(replace(_again(store, task, held), approved=held.verdict.findings))
    store.tasks.update(task, state=TaskState.RUNNING, note="")


_UNLANDED = (CandidateState.REFUSED, CandidateState.DROPPED)


def _is_current(store: Store, candidate: Candidate, task: Task) -> bool:
    """No later turn has changed the work."""
    number = store.turns.get(candidate.turn).number
    later = store.turns.where("task = ? AND number > ?", task.id, number)
    return not any(turn.capture and turn.capture.changed for turn in later)


def _again(store: Store, task: Task, last: Candidate) -> Candidate:
    return replace(
        last,
        id=next_candidate_id(store, task),
        work=task.work,
        state=CandidateState.CHECKING,
        onto=None,
        commit=None,
        tree=None,
        verdict=None,
        created_at=store.now(),
        closed_at=None,
    )


def _say_what_it_blocks(store: Store, task: Task) -> None:
    if task.state is not TaskState.CANCELLED:
        return
    blocked = [other.id for other in blocked_by(store, task.id)]
    if blocked and store.goals.get(task.goal).state is GoalState.ACTIVE:
        text = (
            f"{task.id} is cancelled, so {some(blocked)} cannot start. "
            "Answer continue to run without it, retry to bring it back, or cancel."
        )
        ask = Ask(text, ["continue", "retry", "cancel"])
        questions.ask(store, task.goal, task.id, Topic.BLOCKED, task.id, ask)
    else:
        questions.withdraw(store, task.goal, task.id)
