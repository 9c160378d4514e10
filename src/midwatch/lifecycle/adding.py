"""Adding tasks to a goal, with what they wait for."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from midwatch.core.commit_messages import TASK_TRAILER
from midwatch.core.ids import leader_of
from midwatch.core.records import Candidate, Dependency, Goal, Task
from midwatch.core.results import Role
from midwatch.core.settings import GuardMode
from midwatch.core.states import TaskState
from midwatch.lifecycle import inbox
from midwatch.lifecycle.tasks import say_what_it_blocks
from midwatch.store.store import Store


class NewTask(Struct, frozen=True):
    title: str
    details: str = ""
    source: str | None = None
    checks: list[str] = []
    scope: list[str] = []
    lanes: int | None = None
    agent: str | None = None
    steps: list[str] = []
    guard: GuardMode | None = None
    listed: bool | None = None
    context: list[str] = []


def add(store: Store, goal: Goal, new: NewTask) -> Task:
    return store.tasks.insert(_made(goal, store.tasks.next_number(goal.id), new, TaskState.READY))


def add_all(store: Store, goal: Goal, new: Sequence[tuple[NewTask, Sequence[str]]]) -> None:
    """Each with the ids that it waits for, which may be of tasks among these. No cycles."""
    states = store.tasks.closed_states(goal.id)
    made, dependencies = [], []
    for number, (each, after) in enumerate(new, store.tasks.next_number(goal.id)):
        is_free = all(states.get(id) == TaskState.DONE for id in after)
        task = _made(goal, number, each, TaskState.READY if is_free else TaskState.BLOCKED)
        made.append(task)
        dependencies += [_dependency(task, other) for other in dict.fromkeys(after)]
    store.tasks.insert_all(made)
    store.dependencies.insert_all(dependencies)
    for id in dict.fromkeys(dependency.after for dependency in dependencies):
        if states.get(id) == TaskState.CANCELLED:
            say_what_it_blocks(store, store.tasks.get(id))


def _made(goal: Goal, number: int, new: NewTask, state: TaskState) -> Task:
    return Task(id=f"{goal.id}/t{number}", goal=goal.id, number=number, state=state, **asdict(new))


def _dependency(task: Task, after: str) -> Dependency:
    return Dependency(id=f"{task.id} {after}", goal=task.goal, task=task.id, after=after)


def make_wait(store: Store, new: Task, after: Sequence[str]) -> Task:
    """Give a task that is ready or blocked new dependencies. The caller rules out cycles."""
    store.dependencies.insert_all(_dependency(new, other) for other in dict.fromkeys(after))
    if awaited := store.tasks.awaited_by(new.id):
        new = store.tasks.update(new, state=TaskState.BLOCKED)
    for task in awaited:
        say_what_it_blocks(store, task)
    return new


def offer(store: Store, task: Task, message: str) -> Candidate:
    """Put a running task's work before the gates, though no turn of its has made it."""
    candidate = Candidate(
        id=store.candidates.next_id(task.id),
        goal=task.goal,
        task=task.id,
        turn=None,
        work=task.work,
        message=f"{message}\n\n{TASK_TRAILER}: {task.id}\n",
        closes=True,
        created_at=store.now(),
    )
    return store.candidates.insert(candidate)


def add_leader(store: Store, goal: Goal) -> None:
    """Only if the goal has a leader and no task for it yet."""
    id = leader_of(goal.id)
    if goal.settings.leader and not store.tasks.find(id):
        title, state = "Lead the goal", TaskState.IDLE
        store.tasks.insert(
            Task(id=id, goal=goal.id, number=0, title=title, state=state, role=Role.LEADER)
        )
        inbox.add(store, id, "Plan the goal, beside any tasks that it has.")
