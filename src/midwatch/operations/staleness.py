"""Refusing an action on something that has changed since the operator saw it.

A version is a digest of what a decision rests on. It leaves out what moves all the time, such as
a running turn, so that pausing a busy goal is not refused.
"""

import hashlib

from msgspec import json

from midwatch.core.records import Goal, Question, Task
from midwatch.core.states import GoalState
from midwatch.errors import Stale
from midwatch.operations.reading import team
from midwatch.store.store import Store


def version_of(store: Store, subject: Goal | Task | Question) -> str:
    match subject:
        case Goal():
            plan = _plan(store, subject) if subject.state is GoalState.DRAFT else None
            return _digest(subject.state, subject.paused, subject.settings.checks, plan)
        case Task():
            # A task's work is judged once it is closed, and until then its turns come and go.
            work = (subject.state, subject.turns) if subject.state.closed else None
            return _digest(subject.paused, work, subject.landings)
        case Question():
            return question_version(subject)


def question_version(question: Question) -> str:
    return _digest(question.choices, question.subject, question.hold)


def require(store: Store, subject: Goal | Task | Question, version: str | None) -> None:
    """Call it in the action's transaction. Without a version, any will do."""
    if version is not None and version != version_of(store, subject):
        raise Stale(subject.id)


def _plan(store: Store, goal: Goal) -> object:
    leader = team.leader(store, goal)
    return (
        team.plan(goal, tasks := store.tasks.of(goal.id), {task.id: [] for task in tasks}),
        store.dependencies.edges(goal.id),
        leader and leader.turns,
        team.is_planned(store, leader),
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.encode(parts)).hexdigest()[:12]
