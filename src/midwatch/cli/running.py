"""The commands that drive a goal."""

import re
import sys
from typing import Any

import click
from msgspec.structs import replace

from midwatch.cli.output import complete_id, guard_option, json_option, print_json
from midwatch.cli.progress import watching
from midwatch.config import file as configuration
from midwatch.config.flags import checked
from midwatch.config.measures import with_measure
from midwatch.core.plans import MOST_LANES
from midwatch.core.settings import MOST_TOKENS, MOST_TURNS, MOST_WORKERS, Flags, Reading
from midwatch.core.states import GoalState
from midwatch.core.text import some
from midwatch.operations.context import Context, open_context
from midwatch.operations.reading.status import Status, goal_status
from midwatch.operations.starting import drive, start
from midwatch.operations.starting.locking import AlreadyRunning
from midwatch.views.pulls import pull_request_body
from midwatch.views.terminal import page
from midwatch.views.terminal.opening import opening, opening_lines
from midwatch.views.terminal.summary import print_summary


def _dollars(ctx: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not re.fullmatch(r"\$?(\d{1,9}(\.\d*)?|\.\d+)", text) or not (
        cost := float(text.lstrip("$"))
    ):
        raise click.BadParameter("give a positive number of dollars, such as 12.50")
    return cost


@click.command()
@click.argument("objective", required=False)
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Name the goal, or find it.")
@click.option(
    "--tasks", metavar="FILE", type=click.Path(), help="A list, or a folder of tasks; - is stdin."
)
@click.option(
    "--read-as",
    type=click.Choice(Reading, case_sensitive=False),
    metavar="HOW",
    help="Tasks are headings, boxes, bullets, a table or the file; or ordered or unordered.",
)
@click.option("--tasks-from", metavar="CMD", help="A command that prints a task list.")
@click.option("--every", metavar="DURATION", help="Stay, and read that or do the objective again.")
@click.option("--when", metavar="CMD", help="With --every: only if this exits 0 with new output.")
@click.option("--minimize", metavar="CMD", help="Experiment to lower the number that this prints.")
@click.option("--maximize", metavar="CMD", help="Or to raise it.")
@click.option("--confirm", metavar="CMD", help="A second, hidden measure that may not get worse.")
@click.option("--target", metavar="N", help="End when the number gets here.")
@click.option("--patience", type=int, metavar="N", help="Or after so many without a gain.")
@click.option("--check", multiple=True, metavar="CMD", help="What must pass. May be repeated.")
@click.option("--no-check", is_flag=True, help="Land work without any check.")
@guard_option
@click.option(
    "--allow-failing/--no-allow-failing", default=None, help="Excuse what fails at the start."
)
@click.option("--agent", metavar="NAME", help="codex, claude, gemini, opencode, or your own.")
@click.option("--from", "start_ref", metavar="REF", help="Start from here instead of HEAD.")
@click.option("--workers", type=click.IntRange(1, MOST_WORKERS), metavar="N", help="Tasks at once.")
@click.option("--plan", is_flag=True, help="Let a leader plan the tasks and say when it is done.")
@click.option("--draft", is_flag=True, help="Plan, then wait for `midwatch start`.")
@click.option("--review/--no-review", default=None, help="Have each change reviewed first.")
@click.option("--lanes", type=click.IntRange(1, MOST_LANES), metavar="N", help="Rivals per task.")
@click.option("--again", is_flag=True, help="Start a fresh goal even if this one exists.")
@click.option(
    "--max-turns", type=click.IntRange(1, MOST_TURNS), metavar="N", help="The turn limit."
)
@click.option(
    "--max-tokens", type=click.IntRange(1, MOST_TOKENS), metavar="N", help="The token limit."
)
@click.option("--max-cost", callback=_dollars, metavar="USD", help="The limit on cost.")
@click.option("--until", metavar="TIME", help="When to stop: 07:30, 8h or 2027-01-31 07:30.")
@click.option("--once", is_flag=True, help="Run one turn and exit, as for cron.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@click.option("--detach", is_flag=True, help="Run in the background.")
@click.option("--pr", is_flag=True, help="At the end, push and open or update a pull request.")
@click.option(
    "--follow/--no-follow", default=None, help="Stay with the pull request until it ends."
)
@click.option("--pr-each", is_flag=True, default=None, help="Open a pull request for each task.")
@click.option("--wait/--no-wait", default=None, help="Wait for answers. The default at a terminal.")
@json_option
def run(
    objective: str | None,
    goal: str | None,
    tasks: str | None,
    check: tuple[str, ...],
    no_check: bool,
    start_ref: str | None,
    draft: bool,
    again: bool,
    until: str | None,
    every: str | None,
    minimize: str | None,
    maximize: str | None,
    target: str | None,
    once: bool,
    dry_run: bool,
    detach: bool,
    pr: bool,
    wait: bool | None,
    as_json: bool,
    **options: Any,  # those that `Flags` has under the same name
) -> None:
    """Take an objective to checked commits on a branch.

    Running the same command again resumes the goal, also after a crash. Without arguments, it
    resumes the repository's unfinished goals.

    \b
    Exit codes: 0 done, 1 failed or cancelled, 2 bad input,
                3 needs you, 4 a limit was reached.
    """
    if check and no_check:
        raise click.UsageError("--check and --no-check contradict each other. Give one.")
    flags = Flags(list(check) if check or no_check else None, **options)
    flags = checked(
        with_measure(flags, minimize, maximize, target), until, draft=draft, every=every
    )
    request = start.Request(objective, goal, tasks, flags, start_ref, again, draft, pr)
    with open_context() as context:
        try:
            proposals = start.propose(context, request)
        except start.NothingListed as nothing:
            click.echo(str(nothing), err=as_json)
            if as_json:
                print_json(Status([]))
            return
        guessed = configuration.notices(context.checkout.root)
    proposals = [replace(each, notices=[*each.notices, *guessed]) for each in proposals]
    proposals = [_with_remote(each) if pr or each.goal.has_pulls else each for each in proposals]
    if dry_run:
        _show_dry_run(proposals, as_json)
        return
    if wait is None:
        wait = sys.stdin.isatty() and sys.stdout.isatty() and not once
    with open_context(create=True) as context, start.undone_if_unrehearsed(context, proposals):
        begin(context, proposals, as_json)
        ids = [each.goal.id for each in proposals]
        if detach and any(each.has_work for each in proposals):
            _detach(context, ids, once, pr, as_json)
            return
        code = see_through(context, ids, once=once, wait=wait, as_json=as_json, pr=pr)
    # A service manager must not take a goal that was cancelled long ago for a failure.
    is_named = objective or goal or tasks or flags.tasks_from
    idle = not (is_named or any(each.has_work for each in proposals))
    sys.exit(0 if idle and code == 1 and proposals[0].goal.state is GoalState.CANCELLED else code)


def _with_remote(proposal: start.Proposal) -> start.Proposal:
    """Having nowhere to push is found now, and not in the morning."""
    from midwatch.operations.handover.publishing import remote_for

    goal, remote = proposal.goal, remote_for(proposal.goal)
    pushes = f"At the end {goal.branch} is pushed to {remote}."
    if goal.flags.pr_each:
        pushes = f"Each task is pushed to {remote}, with a pull request of its own."
    if goal.flags.follow:
        pushes += " Whoever may write there can then instruct the agent, until it is merged."
    if not proposal.has_work and goal.has_pulls:
        return proposal
    return replace(proposal, notices=[*proposal.notices, pushes])


def _show_dry_run(proposals: list[start.Proposal], as_json: bool) -> None:
    if as_json:
        print_json({"goals": [opening(proposal) for proposal in proposals]})
        return
    for proposal in proposals:
        page.print_lines(opening_lines(proposal, every_task=True))
        if not proposal.has_work:
            goal = proposal.goal
            click.echo(f"{goal.id} is {goal.state}, so nothing would be launched.")
    click.echo("This was a dry run: nothing was stored or started.")


def begin(context: Context, proposals: list[start.Proposal], as_json: bool) -> None:
    """Replaces each proposal with the one that was carried out."""
    for number, proposed in enumerate(proposals):
        proposal = proposals[number] = start.carry_out(context, proposed)
        if proposal.has_work and not context.has_controller(proposal.goal.id):
            stream = page.Forgiving(sys.stderr if as_json else sys.stdout)
            page.print_lines([*opening_lines(proposal, every_task=False), page.BLANK], stream)
        elif not proposal.has_work:
            over = f"{proposal.goal.id} is already {proposal.goal.state}. {start.AFRESH}"
            click.echo("\n".join([*proposal.notices, over]), err=as_json)


def _free(context: Context, ids: list[str], as_json: bool) -> list[str]:
    """The goals without a controller. If there is none, all: taking them over then says why not."""
    free = [id for id in ids if not context.has_controller(id)] or ids
    for id in sorted(set(ids) - set(free)):
        click.echo(f"{id} already has a controller, and is left to it as it is.", err=as_json)
    return free


def _detach(context: Context, ids: list[str], once: bool, pr: bool, as_json: bool) -> None:
    from midwatch.operations.starting.background import detach

    free = _free(context, ids, as_json)
    with (
        drive.controlling(context, free, rehearse_only=True) as controllers,
        watching(free, context.store.events.last_id(), as_json=as_json) as on_tick,
    ):
        controllers.drive(wait=False, on_tick=on_tick)
    if controllers.signals:
        sys.exit(128 + controllers.signals[0])
    for id in free:
        pid, log = detach(context, id, once=once, pr=pr)
        click.echo(
            f"{id} runs in the background as process {pid}, writing to {log}\n"
            f"  midwatch status {id}\n  midwatch logs {id} -f\n"
            f"  kill {pid}  # stops it in good order",
            err=as_json,
        )
    if as_json:
        print_json(Status([goal_status(context, id) for id in ids]))


def see_through(
    context: Context,
    ids: list[str],
    *,
    once: bool,
    wait: bool,
    as_json: bool,
    pr: bool = False,
    summary: bool = True,
) -> int:
    free, code = _free(context, ids, as_json), 0
    with (
        drive.controlling(context, free, once=once, body=pull_request_body) as controllers,
        watching(free, context.store.events.last_id(), as_json=as_json) as on_tick,
    ):
        ending = controllers.drive(wait=wait, on_tick=on_tick)
    if pr and not (controllers.signals or controllers.follower):
        from midwatch.cli.merging import end_with_pull_requests

        code = end_with_pull_requests(context, ids, free, as_json)
    elif as_json:
        print_json(Status([goal_status(context, id) for id in ids]))
    elif summary:
        for id in ids:
            print_summary(goal_status(context, id))
    if controllers.signals:
        return 128 + controllers.signals[0]
    skipped = [id for id in ids if id not in free and context.store.goals.get(id).state.open]
    if skipped and not (once or ending.exit_code):
        raise AlreadyRunning(
            f"Not finished, and left to another controller: {some(skipped)}. "
            f"Watch it with `midwatch logs {skipped[0]} -f`."
        )
    return ending.exit_code or code


COMMANDS = [run]
