"""Queries on the questions for the operator."""

from midwatch.core.ids import review_of
from midwatch.core.records import Question, Task
from midwatch.store.table import GoalTable

_OPEN = "goal = ? AND state = 'open'"


class Questions(GoalTable[Question]):
    _name, _record, _json = "questions", Question, ("choices", "hold")

    def open(self, goal: str) -> list[Question]:
        return self._where(f"{_OPEN} ORDER BY rowid", goal)

    def open_for(self, goal: str, key: str) -> Question | None:
        return self._first(f"{_OPEN} AND key = ?", goal, key)

    def latest_for(self, goal: str, key: str) -> Question | None:
        return self._first("goal = ? AND key = ? ORDER BY rowid DESC", goal, key)

    def open_about(self, goal: str, subject: str) -> Question | None:
        return self._first(f"{_OPEN} AND subject = ?", goal, subject)

    def awaited(self, goal: str) -> list[Question]:
        """The open ones that are more than a notice."""
        return self._where(f"{_OPEN} AND topic NOT IN ('rest', 'notice') ORDER BY rowid", goal)

    def due(self, goal: str, now: float) -> list[Question]:
        return self._where(f"{_OPEN} AND deadline <= ?", goal, now)

    def about(self, task: Task) -> list[Question]:
        """Those about the task or its review."""
        about = "goal = ? AND task IN (?, ?) ORDER BY rowid"
        return self._where(about, task.goal, task.id, review_of(task.id))

    def previous(self, question: Question) -> Question | None:
        """The last other one with its key."""
        same = "goal = ? AND key = ? AND id != ? ORDER BY rowid DESC"
        return self._first(same, question.goal, question.key, question.id)

    def answer_on(self, goal: str, subject: str) -> Question | None:
        """The latest answer to an obstacle with this subject."""
        about = "goal = ? AND topic = 'obstacle' AND answer NOT NULL AND subject = ?"
        return self._first(f"{about} ORDER BY rowid DESC", goal, subject)
