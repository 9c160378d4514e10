"""Pushing a goal's checked head, and keeping one pull request for it."""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.records import Goal
from midwatch.core.states import GoalState
from midwatch.core.text import first_line, one_line
from midwatch.errors import InputError
from midwatch.forge.forge import ForgeError, Pull, PullState
from midwatch.forge.remotes import Remotes
from midwatch.git.command import GitError
from midwatch.operations.context import Context
from midwatch.operations.handover import offers
from midwatch.operations.handover.destination import destination, fetched_ref, origin_of, remotes_of
from midwatch.operations.handover.offers import Flagged, Offer
from midwatch.operations.masking import masker_of
from midwatch.system import crash
from midwatch.system.crash import Step
from midwatch.system.locks import locked

Body = Callable[[Context, Goal, int], str]  # of a goal's pull request, in so many characters


class PublishEnd(StrEnum):
    OPENED = auto()
    UPDATED = auto()
    PUSHED = auto()  # and the pull request is left to the operator
    ALREADY_MERGED = auto()
    NOTHING_LANDED = auto()
    CLOSED = auto()
    FAILED = auto()
    NEEDS_APPROVAL = auto()


class Options(Struct, frozen=True):
    remote: str | None = None
    base: str | None = None
    draft: bool = False


class Published(Struct, frozen=True):
    goal: str
    outcome: PublishEnd
    message: str
    remote: str
    branch: str
    head: str
    exit_code: int
    pushed: bool
    url: str | None  # of the pull request
    link: str | None  # of the page that opens one
    flagged: list[Flagged]
    notices: list[str]


def remote_for(goal: Goal, given: str | None = None) -> str:
    return remotes_of(goal).choose(given, origin_of(goal))


def publish(
    context: Context,
    id: str | None,
    options: Options,
    approves: Callable[[Offer], bool],
    body: Body,
    head: str | None = None,
) -> Published:
    id = context.goal(id).id
    with locked(context.home.goal(id) / "pr.lock"):  # two at once could open two pull requests
        return _Publisher(context, offers.offer(context, id, head), options, body).run(approves)


class _Publisher:
    def __init__(self, context: Context, offer: Offer, options: Options, body: Body) -> None:
        self._context, self._offer, self._options, self._body = context, offer, options, body
        self._goal = goal = offer.goal
        self._to = to = destination(goal, options.remote)
        self._remotes, self._remote = to.remotes, to.remote
        self._base = to.base if options.base is None else _branch_name(to.remotes, options.base)
        self._notices, self._pushed, self._mask = list(offer.notices), False, masker_of(goal).text

    def run(self, approves: Callable[[Offer], bool]) -> Published:
        goal = self._goal
        if self._offer.is_empty:
            nothing = f"Nothing has landed on {goal.branch}, so nothing was pushed."
            return self._end(
                PublishEnd.NOTHING_LANDED, nothing, int(goal.state is not GoalState.DONE)
            )
        if self._offer.unapproved:
            if not approves(self._offer):
                why = "Flagged changes need approval, so nothing was pushed."
                how = f"Read them, then run `midwatch pr {goal.id} --approve`."
                return self._end(PublishEnd.NEEDS_APPROVAL, f"{why} {how}", 3)
            offers.approve(self._context, self._offer)
        try:
            return self._publish()
        except GitError as error:
            return self._end(PublishEnd.FAILED, str(error), 1)
        except ForgeError as error:
            if goal.has_pulls and error.temporary:
                raise
            how = "Run this again once that is fixed"
            how += "; --base names another branch to merge into." if self._pushed else "."
            return self._end(PublishEnd.FAILED, f"{str(error).rstrip('.')}. {how}", 1)

    def _publish(self) -> Published:
        goal, forge, options = self._goal, self._to.forge, self._options
        if why := self._to.why_unusable():
            self._push()
            how = "Open the pull request here:" if self._to.site else "No pull request was opened."
            return self._end(PublishEnd.PUSHED, f"{why}. {how}")
        try:
            known = forge.pulls(goal.branch)
        except ForgeError:
            self._push()
            raise
        current = next((each for each in known if each.state is PullState.OPEN), None)
        if not current and (past := next(filter(self._had_all, known), None)):
            return self._leave(past)
        self._push()
        body = self._body(self._context, goal, forge.body_limit)
        with crash.around(Step.PULL_REQUEST):
            if current:
                forge.update(current.number, body=body, base=options.base)
            title = first_line(self._mask(goal.objective), 120)
            url = (
                current or forge.open(goal.branch, self._base, title, body, draft=options.draft)
            ).url
        self._record(url)
        if current:
            return self._end(PublishEnd.UPDATED, "Updated its pull request:", url=url)
        return self._end(PublishEnd.OPENED, "Opened a pull request:", url=url)

    def _had_all(self, past: Pull) -> bool:
        """Others may have added to it, and its branch may be gone. The forge keeps its head."""
        goal, repository = self._goal, self._remotes.repository
        if not repository.contains(goal.head, past.head):
            into = fetched_ref(goal, "head")
            with suppress(GitError):
                self._remotes.fetch(self._to.upstream, f"refs/pull/{past.number}/head", into)
        return repository.contains(past.head, goal.head)

    def _leave(self, past: Pull) -> Published:
        """Somebody has decided on all of this work, so it is not offered again."""
        self._record(past.url)
        if past.state is PullState.MERGED:
            offers.record_merge(self._context, self._goal, past.base)
            return self._end(PublishEnd.ALREADY_MERGED, "Its pull request is merged:", url=past.url)
        closed = "Its pull request was closed, and nothing has landed since. Reopen it to go on:"
        return self._end(PublishEnd.CLOSED, closed, 1, past.url)

    def _push(self) -> None:
        goal, repository = self._goal, self._remotes.repository
        if not goal.pushed:
            with self._context.changing(goal.id):
                self._context.store.goals.update(goal, pushed=True)
        with crash.around(Step.PUSH):
            self._remotes.push(self._remote, goal.head, goal.branch)
        self._pushed = True
        base = f"{self._to.upstream}/{self._base}"
        tip = repository.refs(f"refs/remotes/{base}").get(f"refs/remotes/{base}")
        if tip and not repository.contains(tip, goal.start):
            self._notices.append(f"{goal.id} began on commits that {base} lacks. They went along.")

    def _record(self, url: str) -> None:
        context, goal = self._context, self._goal
        if url != goal.pull_request:
            with context.changing(goal.id, Step.RECORD_PULL_REQUEST):
                context.store.goals.update(goal, pull_request=url)
                context.store.log(goal.id, "published", f"pull request {url}")

    def _end(
        self, outcome: PublishEnd, text: str, code: int = 0, url: str | None = None
    ) -> Published:
        goal, site, fork = self._goal, self._to.site, self._to.fork
        head = f"{fork}:{goal.branch}" if fork else goal.branch
        pushed = f"Pushed {goal.branch} to {self._remote}. " if self._pushed else ""
        link = site.link(head, self._base) if site and pushed and not url else None
        return Published(
            goal.id,
            outcome,
            self._mask(pushed + text),
            self._remote,
            goal.branch,
            goal.head,
            code,
            self._pushed,
            url,
            link,
            offers.flagged_up_to(self._context, self._offer),
            self._notices,
        )


def _branch_name(remotes: Remotes, name: str) -> str:
    git = remotes.repository.git
    if name.startswith("-") or not git.succeeds("check-ref-format", f"refs/heads/{name}"):
        raise InputError(f"{one_line(name)!r} cannot be a branch. Give --base a branch's name.")
    return name
