"""The changes to tasks that both the controller and the operator make, inside a transaction."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from midwatch.core.jobs import Stop
from midwatch.core.records import Candidate, Counts, Dependency, Goal, Task, Topic, Turn
from midwatch.core.results import Ask, Role
from midwatch.core.states import CandidateState, GoalState, TaskState
from midwatch.core.text import some
from midwatch.errors import InputError
from midwatch.lifecycle import jobs, questions, supervisor
from midwatch.store.store import Store

UNDER_WAY = [state for state in TaskState if not state.closed and state is not TaskState.IDLE]
OPEN = "state IN ({})".format(", ".join(f"'{state}'" for state in UNDER_WAY))
UNSETTLED = "phase != 'settled'"  # of turns; SQLite uses the partial index only for these words
FLAGGED = "state = 'landed' AND json_array_length(verdict, '$.flags')"  # of candidates
WITH_THE_GOAL = "cancelled with the goal"  # the note of a task that `retry GOAL` brings back


class NewTask(Struct, frozen=True):
    title: str
    details: str = ""
    source: str | None = None
    checks: list[str] = []
    scope: list[str] = []
    lanes: int | None = None
    agent: str | None = None
    steps: list[str] = []


def of(store: Store, goal: str) -> list[Task]:
    """The goal's tasks proper, without the leader's and the reviewers' duties."""
    return store.tasks.where("goal = ? AND number > 0 ORDER BY number", goal)


def review_of(task: str) -> str:
    return f"{task}/review"


def reviewed_by(duty: Task) -> str:
    return duty.id.removesuffix("/review")


def next_number(store: Store, goal: str) -> int:
    last = store.tasks.first("goal = ? ORDER BY number DESC", goal)
    return last.number + 1 if last else 1


def add(store: Store, goal: Goal, new: NewTask) -> Task:
    return store.tasks.insert(_made(goal, next_number(store, goal.id), new, TaskState.READY))


def add_all(store: Store, goal: Goal, new: Sequence[tuple[NewTask, Sequence[str]]]) -> None:
    """Each with the ids that it waits for, which may be of tasks among these. No cycles."""
    closed = "goal = ? AND state IN ('done', 'cancelled')"
    states = dict[str, str](store.tasks.select("id, state", closed, goal.id))
    made, dependencies = [], []
    for number, (each, after) in enumerate(new, next_number(store, goal.id)):
        is_free = all(states.get(id) == TaskState.DONE for id in after)
        task = _made(goal, number, each, TaskState.READY if is_free else TaskState.BLOCKED)
        made.append(task)
        dependencies += [_dependency(task, other) for other in dict.fromkeys(after)]
    store.tasks.insert_all(made)
    store.dependencies.insert_all(dependencies)
    for id in dict.fromkeys(dependency.after for dependency in dependencies):
        if states.get(id) == TaskState.CANCELLED:
            _say_what_it_blocks(store, store.tasks.get(id))


def _made(goal: Goal, number: int, new: NewTask, state: TaskState) -> Task:
    return Task(id=f"{goal.id}/t{number}", goal=goal.id, number=number, state=state, **asdict(new))


def _dependency(task: Task, after: str) -> Dependency:
    return Dependency(id=f"{task.id} {after}", goal=task.goal, task=task.id, after=after)


def make_wait(store: Store, new: Task, after: Sequence[str]) -> Task:
    """Give a task that is ready or blocked new dependencies. The caller rules out cycles."""
    store.dependencies.insert_all(_dependency(new, other) for other in dict.fromkeys(after))
    if awaited := waits_for(store, new.id):
        new = store.tasks.update(new, state=TaskState.BLOCKED)
    for task in awaited:
        _say_what_it_blocks(store, task)
    return new


def reopen_goal(store: Store, goal: Goal) -> None:
    if goal.state is GoalState.ARCHIVED:
        raise InputError(f"{goal.id} is archived. Start a new goal with `midwatch run`.")
    store.goals.update(goal, finishing=False)
    if not goal.state.open:
        state = GoalState.DRAFT if goal.unapproved else GoalState.ACTIVE
        store.goals.update(goal, state=state, closed_at=None)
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


def unsettled_turns(store: Store, task: str) -> list[Turn]:
    unsettled = f"goal = ? AND task = ? AND {UNSETTLED} ORDER BY lane"
    return store.turns.where(unsettled, task.partition("/")[0], task)


def is_in_lanes(store: Store, task: str) -> bool:
    unsettled = f"goal = ? AND task = ? AND {UNSETTLED}"
    return store.turns.count(unsettled, task.partition("/")[0], task) > 1


def is_at_work(store: Store, goal: str) -> bool:
    return bool(
        store.turns.count(f"goal = ? AND {UNSETTLED}", goal)
        or store.candidates.count("goal = ? AND closed_at IS NULL", goal)
    )


def open_candidates(store: Store, task: str) -> list[Candidate]:
    return store.candidates.where("task = ? AND closed_at IS NULL ORDER BY rowid", task)


def waiting_candidates(store: Store, task: str) -> list[Candidate]:
    return [c for c in open_candidates(store, task) if c.state is CandidateState.WAITING]


def last_candidate(store: Store, task: Task) -> Candidate | None:
    return store.candidates.first("task = ? ORDER BY rowid DESC", task.id)


def next_candidate_id(store: Store, task: Task) -> str:
    return f"{task.id}/c{store.candidates.count('task = ?', task.id) + 1}"


def cancel(store: Store, task: Task, *, quietly: bool = False) -> None:
    """Cancelling the leader cancels the goal, and cancelling a review cancels its task."""
    if task.role is Role.LEADER:
        cancel_goal(store, store.goals.get(task.goal))
        return
    task = store.tasks.get(reviewed_by(task))
    if task.state.closed:
        return
    if (duty := store.tasks.find(review_of(task.id))) and duty.state in UNDER_WAY:
        store.tasks.update(duty, state=TaskState.CANCELLED, wake_at=None)
        jobs.request_stop(store, task.goal, Stop.OPERATOR, duty.id)
        questions.withdraw(store, task.goal, duty.id)
    task = store.tasks.update(task, state=TaskState.CANCELLED, wake_at=None, note="cancelled")
    store.log(task.id, "cancelled", "cancelled")
    jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
    questions.withdraw(store, task.goal, task.id)
    for related in waits_for(store, task.id) if quietly else (task, *waits_for(store, task.id)):
        _say_what_it_blocks(store, related)


def cancel_goal(store: Store, goal: Goal) -> None:
    close_goal(store, goal, GoalState.CANCELLED, "cancelled")
    jobs.request_stop(store, goal.id, Stop.OPERATOR)
    for task in store.tasks.where(f"goal = ? AND {OPEN}", goal.id):
        store.tasks.update(task, state=TaskState.CANCELLED, wake_at=None, note=WITH_THE_GOAL)


def retry(store: Store, task: Task, *, recheck: bool) -> None:
    """Reset the counts and wake the task. With `recheck`, refused work gets another check first."""
    questions.withdraw(store, task.goal, task.id)
    last = last_candidate(store, task)
    if (duty := store.tasks.find(review_of(task.id))) and duty.state is TaskState.PARKED:
        retry(store, duty, recheck=False)
    if unsettled_turns(store, task.id) or open_candidates(store, task.id):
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
    """No later turn has changed the work, and it is not the work of a lane that lost."""
    own = store.turns.find(candidate.turn)
    if own and own.lane and (own.work is None or own.work != task.work):
        return False
    later = store.turns.where("task = ? AND number > ?", task.id, own.number if own else 0)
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
        vetted=False,
        remarks=[],
        created_at=store.now(),
        closed_at=None,
    )


def _say_what_it_blocks(store: Store, task: Task) -> None:
    if task.state is not TaskState.CANCELLED:
        return
    blocked = [other.id for other in blocked_by(store, task.id)]
    if blocked and store.goals.get(task.goal).state.open:
        text = (
            f"{task.id} is cancelled, so {some(blocked)} cannot start.\n"
            "Answer continue to run without it, retry to bring it back, or cancel."
        )
        ask = Ask(text, ["continue", "retry", "cancel"])
        supervisor.tell(store, task, Topic.BLOCKED, ask, task.id, f"{task.id} {blocked[-1]}")
    else:
        questions.withdraw(store, task.goal, task.id)
