"""What a goal has to hand over, where that would go, and what stands in the way."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from midwatch.core.records import Goal
from midwatch.core.text import plain
from midwatch.errors import MidwatchError
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository
from midwatch.git.target import Target
from midwatch.operations.context import Context
from midwatch.operations.handover import offers, publishing
from midwatch.operations.handover.offers import Flagged


class Handover(Struct, frozen=True):
    head: str = ""  # that is on offer; empty if `obstacle` stops both `merge` and `pr`
    into: str = ""  # the branch of the goal's checkout; empty if `obstacle` stops `merge`
    obstacle: str = ""
    remote: str = ""  # empty if there is nowhere to push
    unapproved: list[Flagged] = []
    notices: list[str] = []


def handover(context: Context, goal: Goal) -> Handover:
    try:
        offer = offers.offer(context, goal.id)
    except MidwatchError as error:
        return Handover(obstacle=str(error))
    into = obstacle = remote = ""
    try:
        into = plain(Target.find(Checkout.find(Path(goal.checkout))).branch)
    except (MidwatchError, OSError) as error:
        obstacle = str(error)
    with suppress(MidwatchError):
        remote = publishing.remote_for(goal)
    return Handover(offer.goal.head, into, obstacle, remote, offer.unapproved, offer.notices)


def merged_tasks(context: Context, goal: Goal) -> set[str]:
    """Those with commits, of which none came after the last merge."""
    if not goal.merged_head:
        return set()
    landed, later = context.store.candidates.landed_commits(goal.id), []
    if goal.merged_head != goal.head:
        git = Repository(Path(goal.git_dir)).git
        try:
            later = git.text(
                "rev-list", "--first-parent", goal.head, f"^{goal.merged_head}"
            ).split()
        except (MidwatchError, OSError):  # the pages outlive the repository
            return set()
    return {each.task for each in landed} - {each.task for each in landed if each.commit in later}


def lags_behind(goal: Goal) -> str:
    """The branch that it came from, if that has commits for `sync` to bring in."""
    if goal.state in ("active", "done"):
        with suppress(MidwatchError, OSError):
            repository = Repository(Path(goal.git_dir))
            theirs = repository.ref(goal.origin)
            if theirs and not repository.contains(goal.head, theirs):
                return plain(goal.origin.split("/", 2)[-1])
    return ""
