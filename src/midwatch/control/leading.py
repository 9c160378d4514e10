"""The leader: when it is woken, and what its actions do. It is for judgement only."""

from msgspec.structs import replace

from midwatch.control.controller import Controller
from midwatch.core import plans, results, scopes
from midwatch.core.jobs import Stop
from midwatch.core.records import Counts, Goal, Revised, Task, Topic, Turn
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count, one_line
from midwatch.lifecycle import decisions, inbox, jobs, questions, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.lifecycle.supervisor import leader_of
from midwatch.store.store import Store
from midwatch.system.crash import Step

_NOTHING_LEFT = (
    "No task is left that can run. If the goal is met, finish. Otherwise add what is missing, "
    "deal with the tasks that are stuck, or ask the operator."
)


def lead(controller: Controller) -> None:
    """However many messages have come, they make one wake."""
    if _is_needed(store := controller.store, controller.goal):
        with store.transaction(Step.WAKE_LEADER):
            if leader := _is_needed(store, controller.goal):
                if not inbox.has_pending(store, leader.id):
                    inbox.post(store, leader.id, inbox.next_key(store, leader.id), _NOTHING_LEFT)
                store.tasks.update(leader, state=TaskState.READY)
                store.goals.update(controller.goal, finishing=False)


def _is_needed(store: Store, goal: Goal) -> Task | None:
    leader = store.tasks.find(leader_of(goal.id)) if goal.settings.leader else None
    if leader is None or not goal.state.open or leader.state in tasks.UNDER_WAY:
        return None
    if tasks.unsettled_turns(store, leader.id):
        return None
    unplanned = leader.landings == 0  # no task starts before its first plan, not even a ready one
    due = unplanned or inbox.has_pending(store, leader.id) or _is_stuck(store, goal)
    return leader if due else None


def _is_stuck(store: Store, goal: Goal) -> bool:
    moving = "goal = ? AND state IN ('ready', 'running', 'sleeping') AND role = 'worker'"
    return not (
        goal.finishing
        or store.tasks.first(moving, goal.id)
        or questions.awaited(store, goal.id)
        or store.turns.first(f"goal = ? AND {tasks.UNSETTLED} AND role = 'worker'", goal.id)
    )


def act(store: Store, turn: Turn, result: results.LeaderResult) -> Decision:
    """Apply the actions inside the caller's transaction, all of them or none."""
    goal, leader, actions = store.goals.get(turn.goal), store.tasks.get(turn.task), result.actions
    limits, every = goal.settings.limits, tasks.of(store, goal.id)
    try:
        dependencies = store.dependencies.where("goal = ?", goal.id)
        plans.validate(actions, every, dependencies, _hindrances(store, goal, leader))
        scopes.validate(p for a in actions if isinstance(a, results.Add) for p in a.scope)
    except (plans.Refused, ValueError) as refusal:
        return decisions.refuse_result(
            leader, f"none of your actions was applied: {refusal}", limits
        )
    names = plans.Names(every)
    _add_tasks(store, goal, [a for a in actions if isinstance(a, results.Add)], names)
    dropped = [names.find(action.task) for action in actions if isinstance(action, results.Drop)]
    for id in dict.fromkeys(dropped):
        tasks.cancel(store, store.tasks.get(id), quietly=True)
    for number, action in enumerate(actions, 1):
        _apply(store, leader, action, names, f"{turn.id}/a{number}")
    store.tasks.update(leader, landings=leader.landings + 1)

    note = f"{count(len(actions), 'action')}: {one_line(result.summary, 300)}".rstrip(": ")
    idle = _is_stuck(store, store.goals.get(goal.id))
    if not idle or any(not isinstance(a, results.Note | results.Replan) for a in actions):
        return Decision(TaskState.IDLE, Counts(), note)
    counts = replace(Counts(), idle=leader.counts.idle + 1)
    told = "You neither acted nor finished, and nothing else can move the goal on."
    return decisions.park_if_due(Decision(TaskState.READY, counts, note, told), limits)


def _hindrances(store: Store, goal: Goal, leader: Task) -> list[str]:
    found = {
        "the goal is still a draft": goal.state is GoalState.DRAFT,
        "a question is open": bool(questions.awaited(store, goal.id)),
        "a message came during your turn": inbox.has_pending(store, leader.id),
    }
    return [reason for reason, holds in found.items() if holds]


def _add_tasks(store: Store, goal: Goal, adds: list[results.Add], names: plans.Names) -> None:
    added = []
    for add in adds:
        source = plans.source_of(add.id) if add.id.strip() else None
        checks = [command for command in add.check if command.strip()]
        title = one_line(add.title, 200)
        new = tasks.NewTask(title, add.details, source, checks, add.scope, add.lanes or None)
        added.append(task := tasks.add(store, goal, new))
        names.ids |= {source: task.id} if source else {}
        store.log(task.id, "added", f"planned: {title}")
    for add, task in zip(adds, added, strict=True):
        tasks.make_wait(store, task, [names.find(name) for name in add.after])


def _apply(
    store: Store, leader: Task, action: results.Action, names: plans.Names, key: str
) -> None:
    match action:
        case results.Tell() | results.Retry():
            task = store.tasks.get(names.find(action.task))
            if action.text.strip():
                inbox.post(store, task.id, key, f"The leader says: {action.text}")
            if isinstance(action, results.Retry) or task.state is TaskState.PARKED:
                if any(turn.stalled for turn in tasks.unsettled_turns(store, task.id)):
                    jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
                tasks.retry(store, task, recheck=not action.text.strip())
        case results.Drop():
            note = f"dropped by the leader: {one_line(action.text, 300)}".rstrip(": ")
            store.tasks.update(store.tasks.get(names.find(action.task)), note=note)
        case results.AskOperator():
            ask = results.Ask(action.text, action.choices, action.recommend, action.wait_seconds)
            questions.ask(store, leader.goal, leader.id, Topic.WORKER, key, ask)
        case results.Replan():
            store.revisions.insert(Revised(id=key, goal=leader.goal, at=store.now(), replan=action))
            store.log(leader.id, "replan", f"replans: {action.change}")
        case results.Note():
            inbox.post(store, inbox.notes_of(leader.goal), key, action.text)
        case results.Finish():
            store.goals.update(store.goals.get(leader.goal), finishing=True)
