"""Applying a leader's actions."""

from msgspec.structs import replace

from midwatch.core import plans, results, scopes
from midwatch.core.ids import notes_of
from midwatch.core.jobs import Stop
from midwatch.core.records import Counts, Goal, Revised, Task, Topic, Turn
from midwatch.core.results import Role
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import count, one_line
from midwatch.lifecycle import adding, decisions, inbox, jobs, questions, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.store.store import Store


def is_stuck(store: Store, goal: Goal) -> bool:
    """Nothing can move the goal on but the leader."""
    return not (
        goal.finishing
        or store.tasks.any_moving(goal.id)
        or store.questions.awaited(goal.id)
        or store.turns.any_unsettled(goal.id, Role.WORKER)
    )


def act(store: Store, turn: Turn, result: results.LeaderResult) -> Decision:
    """Apply the actions inside the caller's transaction, all of them or none."""
    goal, leader, actions = store.goals.get(turn.goal), store.tasks.get(turn.task), result.actions
    limits, every = goal.settings.limits, store.tasks.of(goal.id)
    try:
        dependencies = store.dependencies.of(goal.id)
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
    idle = is_stuck(store, store.goals.get(goal.id))
    if not idle or any(not isinstance(a, results.Note | results.Replan) for a in actions):
        return Decision(TaskState.IDLE, Counts(), note)
    counts = replace(Counts(), idle=leader.counts.idle + 1)
    told = "You neither acted nor finished, and nothing else can move the goal on."
    return decisions.park_if_due(Decision(TaskState.READY, counts, note, told), limits)


def _hindrances(store: Store, goal: Goal, leader: Task) -> list[str]:
    found = {
        "the goal is still a draft": goal.state is GoalState.DRAFT,
        "a question is open": bool(store.questions.awaited(goal.id)),
        "a message came during your turn": store.messages.unclaimed(leader.id),
    }
    return [reason for reason, holds in found.items() if holds]


def _add_tasks(store: Store, goal: Goal, adds: list[results.Add], names: plans.Names) -> None:
    added = []
    for add in adds:
        source = plans.source_of(add.id) if add.id.strip() else None
        checks = [command for command in add.check if command.strip()]
        title = one_line(add.title, 200)
        new = adding.NewTask(title, add.details, source, checks, add.scope, add.lanes or None)
        added.append(task := adding.add(store, goal, new))
        names.ids |= {source: task.id} if source else {}
        store.log(task.id, "added", f"planned: {title}")
    for add, task in zip(adds, added, strict=True):
        adding.make_wait(store, task, [names.find(name) for name in add.after])


def _apply(
    store: Store, leader: Task, action: results.Action, names: plans.Names, key: str
) -> None:
    match action:
        case results.Tell() | results.Retry():
            task = store.tasks.get(names.find(action.task))
            if action.text.strip():
                inbox.post(store, task.id, key, f"The leader says: {action.text}")
            if isinstance(action, results.Retry) or task.state is TaskState.PARKED:
                if any(turn.stalled for turn in store.turns.unsettled_of_task(task.id)):
                    jobs.request_stop(store, task.goal, Stop.OPERATOR, task.id)
                tasks.retry(store, task, recheck=not action.text.strip())
        case results.Drop():
            note = f"dropped by the leader: {one_line(action.text, 300)}".rstrip(": ")
            store.tasks.update(store.tasks.get(names.find(action.task)), note=note, dropped=True)
        case results.AskOperator():
            ask = results.Ask(action.text, action.choices, action.recommend, action.wait_seconds)
            questions.ask(store, leader.goal, leader.id, Topic.WORKER, key, ask)
        case results.Replan():
            store.revisions.insert(Revised(id=key, goal=leader.goal, at=store.now(), replan=action))
            store.log(leader.id, "replan", f"replans: {action.change}")
        case results.Note():
            inbox.post(store, notes_of(leader.goal), key, action.text)
        case results.Finish():
            store.goals.update(store.goals.get(leader.goal), finishing=True)
