"""The commands that hand a goal's work over: into your branch, or as a pull request."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from midwatch.cli.output import goal_argument, json_option, print_json
from midwatch.core.states import GoalState
from midwatch.core.text import plain
from midwatch.operations.context import Context, open_context
from midwatch.operations.handover import publishing
from midwatch.operations.handover.offers import Flagged, Offer
from midwatch.operations.handover.publishing import Options, Published, PublishEnd
from midwatch.operations.reading.status import goal_status
from midwatch.views.pulls import pull_request_body
from midwatch.views.terminal import page
from midwatch.views.terminal.page import BLANK, Line, line, verbatim
from midwatch.views.terminal.summary import print_summary

if TYPE_CHECKING:
    from midwatch.operations.handover.merging import Merged

_approve = click.option("--approve", is_flag=True, help="Approve the changes that are flagged.")


@click.command()
@goal_argument
@_approve
@json_option
def merge(goal: str | None, approve: bool, as_json: bool) -> None:
    """Merge a goal's checked work into the current branch.

    If that branch has moved, the result is checked first. When it stops, your checkout is as it
    was.

    \b
    Exit codes: 0 merged, 1 stopped, 2 bad input, 3 needs your approval.
    """
    from midwatch.cli.upkeep import leave_in_good_order_on_signals
    from midwatch.operations.handover import merging

    leave_in_good_order_on_signals()
    asker = _Asker(approve)
    with open_context() as context:
        merged = merging.merge(context, goal, asker, lambda text: click.echo(plain(text), err=True))
    if as_json:
        print_json(merged)
    else:
        output = [verbatim(merged.output, indent=2), BLANK] if merged.output else []
        untouched = [line("Your checkout is as it was.")] if merged.exit_code else []
        page.print_lines([*output, *_lines(merged, flags=not asker.has_asked), *untouched])
    sys.exit(merged.exit_code)


@click.command()
@goal_argument
@click.option("--remote", metavar="NAME", help="Where to push. Usually origin.")
@click.option("--base", metavar="BRANCH", help="Default: the branch that the goal came from.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@_approve
@json_option
def pr(
    goal: str | None,
    remote: str | None,
    base: str | None,
    draft: bool,
    approve: bool,
    as_json: bool,
) -> None:
    """Push a goal's checked work, and open or update a pull request.

    The report is its body. Without `gh`, it pushes and prints the link to open.

    \b
    Exit codes: 0 pushed, 1 failed, 2 bad input, 3 needs your approval.
    """
    asker = _Asker(approve)
    with open_context() as context:
        published = publishing.publish(
            context, goal, Options(remote, base, draft), asker, pull_request_body
        )
    if as_json:
        print_json(published)
    else:
        page.print_lines(_lines(published, flags=not asker.has_asked))
    sys.exit(published.exit_code)


def end_with_pull_requests(
    context: Context, ids: list[str], driven: list[str], as_json: bool
) -> int:
    """The end of `run --pr`, which approves nothing. Its summary is printed whatever happens."""
    wanted = [id for id in driven if context.store.goals.get(id).state is not GoalState.CANCELLED]
    results: list[Published] = []
    try:
        for id in wanted:
            results.append(
                publishing.publish(context, id, Options(), lambda offer: False, pull_request_body)
            )
    finally:
        goals = [goal_status(context, id) for id in ids]
        if as_json:
            print_json({"goals": goals, "published": results})
        else:
            for goal in goals:
                print_summary(goal)
            for result in results:
                page.print_lines([BLANK, *_lines(result, flags=False)], page.Forgiving(sys.stdout))
    # With --once, a turn that has landed nothing yet is no failure.
    codes = (each.exit_code for each in results if each.outcome is not PublishEnd.NOTHING_LANDED)
    return max(codes, default=0)


class _Asker:
    def __init__(self, approved: bool) -> None:
        self._approved, self.has_asked = approved, False

    def __call__(self, offer: Offer) -> bool:
        if self._approved or not (sys.stdin.isatty() and sys.stderr.isatty()):
            return self._approved
        self.has_asked = True
        page.print_lines(_flag_lines(offer.unapproved), sys.stderr)
        return click.confirm("Approve these changes?", err=True)


def _lines(result: "Merged | Published", *, flags: bool) -> Iterator[Line]:
    yield from _flag_lines(result.flagged if flags else [])
    yield from (Line([notice], [("Note: ", "yellow")]) for notice in result.notices)
    yield line(result.message)
    if isinstance(result, Published) and (address := result.url or result.link):
        yield verbatim((address, "cyan"), indent=2)


def _flag_lines(changes: list[Flagged]) -> Iterator[Line]:
    if changes:
        yield line(("Flagged by the guard", "bold"))
        for change in changes:
            yield Line([change.title], [f"  {change.task}  ", (change.commit[:8], "green"), "  "])
            yield from (line((flag, "yellow"), indent=4) for flag in change.flags)
            yield verbatim((f"midwatch diff {change.task}", "cyan"), indent=4)
        yield BLANK


COMMANDS = [merge, pr]
