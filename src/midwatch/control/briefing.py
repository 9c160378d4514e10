"""Gathering from the store what a brief has to say."""

from midwatch.briefs.frame import Situation
from midwatch.briefs.roles import Submission, leader_brief, reviewer_brief, worker_brief
from midwatch.core.jobs import Launch
from midwatch.core.records import Task
from midwatch.core.results import Role
from midwatch.core.text import first_line
from midwatch.lifecycle import inbox, questions, tasks
from midwatch.store.store import Store

_LISTED = 15


def brief(store: Store, task: Task, launch: Launch, conflicts: list[str]) -> str:
    goal = store.goals.get(task.goal)
    notes = inbox.messages(store, inbox.notes_of(goal.id))
    now = Situation(goal, task, launch, notes, inbox.messages(store, task.id))
    if task.role is Role.LEADER:
        return leader_brief(now, tasks.of(store, goal.id), questions.open_in(store, goal.id))
    if task.role is Role.REVIEWER:
        reviewed = store.tasks.get(tasks.reviewed_by(task))
        submissions = []
        for candidate in tasks.waiting_candidates(store, reviewed.id):
            turn = store.turns.find(candidate.turn)
            summary = turn.result.summary if turn and turn.result else ""
            submissions.append(Submission(candidate, turn.lane if turn else 0, summary))
        return reviewer_brief(now, reviewed, submissions)
    newest = f"goal = ? AND state = 'landed' ORDER BY closed_at DESC LIMIT {_LISTED}"
    landed = [first_line(text) for (text,) in store.candidates.select("message", newest, goal.id)]
    others = [
        title
        for state in ("running", "ready", "blocked")
        for (title,) in store.tasks.select(
            "title",
            f"goal = ? AND state = ? AND role = 'worker' AND id != ? LIMIT {_LISTED}",
            *(goal.id, state, task.id),
        )
    ]
    return worker_brief(now, landed[::-1], others[:_LISTED], conflicts)
