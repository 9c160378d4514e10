"""Cancelling, retrying and approving tasks, and what that does to the tasks that wait for them."""

from msgspec.structs import replace

from midwatch.core.findings import Effect
from midwatch.core.ids import review_of, reviewed_by
from midwatch.core.jobs import Stop
from midwatch.core.records import Candidate, Counts, Goal, Task, Topic
from midwatch.core.results import Ask, Role
from midwatch.core.states import CandidateState, GoalState, TaskState
from midwatch.core.text import some
from midwatch.lifecycle import goals, jobs, questions, supervisor
from midwatch.store.store import Store


def release_dependants(store: Store, done: Task) -> None:
    for task in store.tasks.blocked_by(done.id):
        if not store.tasks.awaited_by(task.id):
            store.tasks.update(task, state=TaskState.READY)


def cancel(store: Store, task: Task, *, quietly: bool = False) -> None:
    """Cancelling the leader cancels the goal, and cancelling a review cancels its task."""
    if task.role is Role.LEADER:
        goals.cancel(store, store.goals.get(task.goal))
        return
    task = store.tasks.get(reviewed_by(task.id))
    if task.state.closed:
        return
    if (duty := store.tasks.find(review_of(task.id))) and duty.state.open:
        stand_down(store, duty)
        questions.withdraw(store, task.goal, duty.id)
    task = store.tasks.update(task, state=TaskState.CANCELLED, wake_at=None, note="cancelled")
    store.log(task.id, "cancelled", "cancelled")
    jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
    questions.withdraw(store, task.goal, task.id)
    for related in (
        store.tasks.awaited_by(task.id) if quietly else (task, *store.tasks.awaited_by(task.id))
    ):
        say_what_it_blocks(store, related)


def stand_down(store: Store, duty: Task) -> None:
    """For a leader or a reviewer whose goal ends without its say."""
    store.tasks.update(duty, state=TaskState.CANCELLED, wake_at=None)
    jobs.request_stop(store, duty.goal, Stop.OPERATOR, duty.id)


def lose_work(store: Store, task: Task) -> None:
    """What it landed is no longer on the branch, so it does not count as done."""
    note = "its work was taken off the branch"
    store.log(task.id, "notice", note)
    if task.state is TaskState.DONE:
        store.tasks.update(task, state=TaskState.CANCELLED, note=note, dropped=True)


def retry(store: Store, task: Task, *, recheck: bool) -> None:
    """Reset the counts and wake the task. With `recheck`, refused work gets another check first."""
    questions.withdraw(store, task.goal, task.id)
    last = store.candidates.latest(task.id)
    if (duty := store.tasks.find(review_of(task.id))) and duty.state is TaskState.PARKED:
        retry(store, duty, recheck=False)
    if store.turns.unsettled_of_task(task.id) or store.candidates.open_of_task(task.id):
        state = TaskState.RUNNING
    elif store.tasks.awaited_by(task.id):
        state = TaskState.BLOCKED
    elif recheck and last and last.state in _UNLANDED and _is_current(store, last, task):
        state = TaskState.RUNNING
        store.candidates.insert(_again(store, task, last))
        goal = store.goals.get(task.goal)
        store.goals.update(goal, generation=goal.generation + 1)
    else:
        state = TaskState.READY
    store.tasks.update(
        task,
        state=state,
        counts=Counts(),
        wake_at=None,
        note="",
        cancelled_with_goal=False,
        dropped=False,
    )
    for before in store.tasks.awaited_by(task.id):
        say_what_it_blocks(store, before)


def retry_all(
    store: Store, goal: Goal, chosen: list[Task], *, fresh: bool, recheck: bool = True
) -> None:
    """The operator's `retry`, which also clears whatever else could keep these from running."""
    goals.reopen(store, goal)
    store.goals.update(goal, generation=goal.generation + 1)
    for task in chosen:
        retry(store, store.tasks.update(task, session=None) if fresh else task, recheck=recheck)
    for question in store.questions.open(goal.id):
        if question.topic in (Topic.AGENT, Topic.OBSTACLE):
            questions.withdraw(store, goal.id, question.key)
    for agent in goal.settings.all_agents:
        store.cooldowns.delete(agent.name)


def stuck(store: Store, goal: Goal, *, fresh: bool) -> list[Task]:
    """What `retry GOAL` wakes: its parked and sleeping tasks, or those cancelled with it."""
    states = [TaskState.PARKED, TaskState.SLEEPING]
    if fresh:
        states += [TaskState.READY, TaskState.RUNNING, TaskState.IDLE]
    every = store.tasks.with_duties(goal.id)
    reviews = [t for t in every if t.role is Role.REVIEWER and t.state is TaskState.PARKED]
    others = [task for task in every if task.role is not Role.REVIEWER]
    chosen = reviews + [task for task in others if task.state in states]
    broken = [q.task for q in store.questions.open(goal.id) if q.topic is Topic.ENVIRONMENT]
    chosen += [task for task in others if task.id in broken]
    if goal.state is GoalState.CANCELLED:
        cancelled = [
            task for task in others if task.state is TaskState.CANCELLED and not task.dropped
        ]
        chosen += [task for task in cancelled if task.cancelled_with_goal] or cancelled
    return chosen


def approve(store: Store, task: Task) -> None:
    """Send the held candidate through again. These findings, and no others, will not hold it."""
    held = store.candidates.latest(task.id)
    assert held and held.verdict
    approved = [replace(each, evidence=[]) for each in held.verdict.having(Effect.HOLD)]
    approved += [replace(each, edits="") for each in approved]  # for this very work, on any head
    store.candidates.insert(replace(_again(store, task, held), approved=approved))
    store.tasks.update(task, state=TaskState.RUNNING, note="")


_UNLANDED = (CandidateState.REFUSED, CandidateState.DROPPED)


def _is_current(store: Store, candidate: Candidate, task: Task) -> bool:
    """No later turn has changed the work, and it is not the work of a lane that lost."""
    own = store.turns.find(candidate.turn)
    if own and own.lane and (own.work is None or own.work != task.work):
        return False
    later = store.turns.of_task(task.id, after=own.number if own else 0)
    return not any(turn.capture and turn.capture.changed for turn in later)


def _again(store: Store, task: Task, last: Candidate) -> Candidate:
    return replace(
        last,
        id=store.candidates.next_id(task.id),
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


def say_what_it_blocks(store: Store, task: Task) -> None:
    if task.state is not TaskState.CANCELLED:
        return
    blocked = [other.id for other in store.tasks.blocked_by(task.id)]
    if blocked and store.goals.get(task.goal).state.open:
        text = (
            f"{task.id} is cancelled, so {some(blocked)} cannot start.\n"
            "Answer continue to run without it, retry to bring it back, or cancel."
        )
        ask = Ask(text, ["continue", "retry", "cancel"])
        supervisor.tell(store, task, Topic.BLOCKED, ask, task.id, f"{task.id} {blocked[-1]}")
    else:
        questions.withdraw(store, task.goal, task.id)
