"""Gathering from the store what a brief has to say."""

from midwatch.briefs.frame import Situation
from midwatch.briefs.roles import Submission, leader_brief, reviewer_brief, worker_brief
from midwatch.core.ids import notes_of, reviewed_by
from midwatch.core.jobs import Launch
from midwatch.core.records import Task
from midwatch.core.results import Role
from midwatch.core.states import TaskState
from midwatch.core.text import first_line
from midwatch.store.store import Store

_LISTED = 15


def brief(store: Store, task: Task, launch: Launch, conflicts: list[str]) -> str:
    goal = store.goals.get(task.goal)
    notes = store.messages.of(notes_of(goal.id))
    now = Situation(goal, task, launch, notes, store.messages.of(task.id))
    if task.role is Role.LEADER:
        return leader_brief(now, store.tasks.of(goal.id), store.questions.open(goal.id))
    if task.role is Role.REVIEWER:
        reviewed = store.tasks.get(reviewed_by(task.id))
        submissions = []
        for candidate in store.candidates.waiting_of_task(reviewed.id):
            turn = store.turns.find(candidate.turn)
            summary = turn.result.summary if turn and turn.result else ""
            submissions.append(Submission(candidate, turn.lane if turn else 0, summary))
        return reviewer_brief(now, reviewed, submissions)
    landed = [first_line(text) for text in store.candidates.latest_messages(goal.id, _LISTED)]
    others = [
        title
        for state in (TaskState.RUNNING, TaskState.READY, TaskState.BLOCKED)
        for title in store.tasks.titles(goal.id, state, task.id, _LISTED)
    ]
    return worker_brief(now, landed[::-1], others[:_LISTED], conflicts)
