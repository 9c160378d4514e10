"""Telling a role's supervisor, once. Call it inside a transaction."""

from msgspec.structs import replace

from midwatch.core.findings import Hold
from midwatch.core.ids import leader_of
from midwatch.core.records import Task, Topic
from midwatch.core.results import Ask, Role
from midwatch.core.text import clip
from midwatch.lifecycle import inbox, questions
from midwatch.store.store import Store

# What a leader can deal with. A worker's question and a held change are always the operator's.
_FOR_A_LEADER = (Topic.PARKED, Topic.REPLAN, Topic.BLOCKED, Topic.STALL, Topic.NOTICE)


def is_led(store: Store, task: Task) -> bool:
    return task.role is Role.WORKER and bool(store.goals.get(task.goal).settings.leader)


def tell(
    store: Store, task: Task, topic: Topic, ask: Ask, key: str, cause: str, hold: Hold | None = None
) -> None:
    """`key` names the open question. The leader hears of each `cause` only once."""
    if topic not in _FOR_A_LEADER or not is_led(store, task):
        if task.role is Role.LEADER and "cancel" in ask.choices:
            ask = replace(ask, text=f"{ask.text} For the leader, that cancels the whole goal.")
        questions.ask(store, task.goal, task.id, topic, key, ask, hold=hold)
    elif store.messages.find(name := f"{topic} {cause}") is None:
        what = ask.text.rpartition("\n")[0] or ask.text  # the last line says how to answer
        evidence = f"\n{task.feedback}" if topic is Topic.PARKED else ""
        inbox.post(
            store, leader_of(task.goal), name, clip(f"t{task.number}: {what}{evidence}", 1_500)
        )
        store.log(task.id, "notice", f"the leader is told: {what}")
