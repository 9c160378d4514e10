"""Queries on notifications."""

from midwatch.core.notifications import NotificationKind
from midwatch.core.records import Notification
from midwatch.store.table import GoalTable


class Notifications(GoalTable[Notification]):
    _name, _record, _json = "notifications", Notification, ("sendings",)

    def pending(self, goal: str) -> list[Notification]:
        return self._where("goal = ? AND pending = 1 ORDER BY rowid", goal)

    def latest(self, goal: str, kind: NotificationKind, subject: str) -> Notification | None:
        """One that was dropped unsent has told nobody, and does not count."""
        about = "goal = ? AND subject = ? AND news = ? AND (pending OR sendings != '[]')"
        return self._first(f"{about} ORDER BY rowid DESC", goal, subject, kind)
