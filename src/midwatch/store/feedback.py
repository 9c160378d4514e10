"""Queries on what pull requests were told."""

from midwatch.core.records import Feedback, FeedbackKind
from midwatch.store.table import GoalTable


class Feedbacks(GoalTable[Feedback]):
    _name, _record = "feedback", Feedback

    def open(self, goal: str, kind: FeedbackKind) -> list[Feedback]:
        return self._where("goal = ? AND kind = ? AND open ORDER BY rowid", goal, kind)
