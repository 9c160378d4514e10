"""A failed check or a remark becomes one task, and a remark gets one reply."""

from collections.abc import Sequence
from functools import cache, cached_property

from midwatch.core.records import Feedback, FeedbackKind, Goal
from midwatch.core.secrets import Masker
from midwatch.core.states import TaskState
from midwatch.core.text import count, one_line
from midwatch.forge.forge import CheckState, Forge, Pull, Remark, Status
from midwatch.lifecycle import adding, goals
from midwatch.operations.context import Context
from midwatch.operations.following import asking
from midwatch.operations.masking import masker_of
from midwatch.system import crash
from midwatch.system.crash import Step
from midwatch.wording import feedback as wording

_MOST_CHECKS = 10  # that become tasks for one head


class Listener:
    """For one look at one pull request."""

    def __init__(self, context: Context, goal: Goal, forge: Forge, pull: Pull) -> None:
        self._context, self._store = context, context.store
        self._goal, self._forge, self._pull = goal, forge, pull
        self._may_write = cache(forge.may_write)

    def take_checks(self, *, is_idle: bool) -> None:
        """Those of the goal's own head."""
        goal, statuses = self._goal, self._forge.statuses(self._goal.head)
        passed = {status.name for status in statuses if status.state is CheckState.PASSED}
        earlier = self._store.feedback.open(goal.id, FeedbackKind.CHECK)
        if mended := [each for each in earlier if each.name in passed]:
            with self._context.changing(goal.id, Step.TAKE_FEEDBACK):
                for each in mended:
                    self._store.feedback.update(each, open=False)
        failed = sorted((s for s in statuses if s.state is CheckState.FAILED), key=lambda s: s.name)
        asking.withdraw(self._context, goal.id, "check ", tuple(map(self._key, failed)))
        for status in failed[:_MOST_CHECKS]:
            self._take_check(status, [e for e in earlier if e.name == status.name], is_idle)

    def _key(self, status: Status) -> str:
        return f"check {self._goal.head} {status.name}"

    def _take_check(self, status: Status, tries: list[Feedback], is_idle: bool) -> None:
        goal, key = self._goal, self._key(status)
        tasks = [self._store.tasks.get(each.task) for each in tries if each.task]
        if any(task.state.open for task in tasks):
            return
        tried_here = self._store.feedback.find(f"{goal.id} {key}")
        asked, advice = self._store.questions.latest_for(goal.id, key), ""
        if tried_here or len(tries) >= goal.settings.limits.attempts:
            if not (asked and asked.answer) or self._store.feedback.find(f"{goal.id} {asked.id}"):
                said = one_line(tasks[-1].summary, 500) if tasks else ""
                text = (
                    f"The check {one_line(status.name, 100)} still fails on {self._pull.url}, "
                    f"after {count(max(len(tries), 1), 'task')}. The last worker said: "
                    f"{said or 'nothing'}\nAnswer retry, ignore, or with advice."
                )
                if is_idle:  # or else the head is about to change
                    asking.ask(self._context, goal.id, key, self._mask(text), ["retry", "ignore"])
                return
            if asked.answer == "ignore":
                return
            key, advice = asked.id, "" if asked.answer == "retry" else asked.answer
        log = self._forge.log(status)
        title, details = wording.failed_check(
            *map(self._mask, (status.name, status.description, status.url, log))
        )
        details += f"\n\nThe operator says: {advice}" if advice else ""
        self._add(key, FeedbackKind.CHECK, status.name, status.url, (title, details))

    def take_remarks(self, remarks: Sequence[Remark]) -> None:
        for remark in remarks:
            is_ours = wording.answered_by(remark.text) is not None
            says_something = remark.lines or (remark.text.strip() and not remark.approves)
            if is_ours or not says_something:
                continue
            if self._store.feedback.find(f"{self._goal.id} {remark.id}") is None:
                task = None
                if self._is_obeyed(remark):
                    lines = [(self._mask(c.path), c.line, self._mask(c.text)) for c in remark.lines]
                    task = wording.remark(remark.author, self._mask(remark.text), lines)
                is_given = not (remark.is_bot or self._is_listed(remark))
                self._add(remark.id, FeedbackKind.REMARK, remark.id, remark.url, task, is_given)

    def _is_obeyed(self, remark: Remark) -> bool:
        return self._is_listed(remark) or (not remark.is_bot and self._may_write(remark.author))

    def _is_listed(self, remark: Remark) -> bool:
        author = remark.author.lower()
        names = {author, author.removesuffix("[bot]")}
        return any(name.lower() in names for name in self._goal.settings.forge.bots)

    def reply(self, remarks: Sequence[Remark]) -> None:
        """Once the pull request has the goal's head. The forge shows which were sent."""
        store, goal = self._store, self._goal
        for each in store.feedback.open(goal.id, FeedbackKind.REMARK):
            with store.snapshot():
                task = store.tasks.get(each.task or "")
                landed = store.candidates.landed_of_task(task.id)
                if not task.state.closed or store.goals.get(goal.id).head != self._pull.head:
                    continue
            replies = (r for r in remarks if wording.answered_by(r.text) == each.name)
            if not any(reply.is_bot or self._may_write(reply.author) for reply in replies):
                commits = [c.commit or "" for c in landed]
                is_done, said = task.state is TaskState.DONE, self._mask(task.summary)
                with crash.around(Step.REPLY):
                    text = wording.reply(each.name, each.url, commits, said, is_done=is_done)
                    self._forge.comment(self._pull.number, text)
            with self._context.changing(goal.id, Step.RECORD_REPLY):
                store.feedback.update(each, open=False)
                store.log(task.id, "replied", f"replied to {each.name}")

    def _add(
        self,
        key: str,
        kind: FeedbackKind,
        name: str,
        url: str,
        task: tuple[str, str] | None,
        is_given: bool = False,
    ) -> None:
        """Only a task that `is_given` by a person raises the turn limit, so no bot can loop."""
        store, id = self._store, None
        with self._context.changing(self._goal.id, Step.TAKE_FEEDBACK):
            if not (goal := store.goals.get(self._goal.id)).state.open:
                return
            if task:
                goals.reopen(store, goal)
                store.goals.update(goal, given_tasks=goal.given_tasks + is_given)
                id = adding.add(store, goal, adding.NewTask(*task)).id
                store.log(id, "added", f"added: {task[0]}")
            else:
                why = "its author may not write to the repository, or is a bot that is not listed"
                store.log(goal.id, "notice", f"{name} is ignored: {why}")
            about = {"goal": goal.id, "name": name, "url": self._mask(url)}
            store.feedback.insert(
                Feedback(id=f"{goal.id} {key}", kind=kind, task=id, open=bool(task), **about)
            )

    def _mask(self, text: str) -> str:
        return self._masker.text(text)

    @cached_property
    def _masker(self) -> Masker:
        return masker_of(self._goal)
