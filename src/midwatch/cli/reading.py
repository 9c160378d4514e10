"""The commands that only read. Each imports what it needs when it runs, to start quickly."""

import sys

import click

from midwatch.cli.output import complete_id, json_option, print_json

_id = click.argument("id", required=False, shell_complete=complete_id)
_goal = click.argument("goal", required=False, shell_complete=complete_id)
_all = click.option(
    "--all", "everywhere", is_flag=True, help="Every repository, and archived goals."
)


@click.command()
@_goal
@_all
@json_option
def status(goal: str | None, everywhere: bool, as_json: bool) -> None:
    """Show what runs, what waits and what needs you.

    Without GOAL, it covers the goals of this repository.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import status as operation

    with open_context() as context:
        found = operation.status(context, goal, everywhere=everywhere)
    if as_json:
        print_json(found)
        return
    from midwatch.views.terminal import goals, page

    page.print_lines(goals.overview(found, everywhere=everywhere))


@click.command()
@_id
@click.option("--brief", is_flag=True, help="Print the brief of a turn, as its agent got it.")
@json_option
def show(id: str | None, brief: bool, as_json: bool) -> None:
    """Show a goal, a task, a question or a turn's receipt.

    ID is like GOAL, GOAL/t3, GOAL/q1, GOAL/t3/2, GOAL/t3/review/1 or GOAL/leader/1. The goal may
    be left out: t3/2.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import receipts
    from midwatch.operations.reading.details import show as shown
    from midwatch.views.terminal import details, page

    with open_context() as context:
        found = shown(context, id)
    if as_json:
        print_json(found)
    elif not brief:
        page.print_lines(details.describe(found))
    elif isinstance(found, receipts.Receipt):
        page.print_lines([page.verbatim(found.brief.rstrip("\n"))])
    else:
        raise click.UsageError(f"--brief needs a turn, such as t1/1, and {found.id} is not one.")


@click.command()
@_id
@click.option("-f", "--follow", is_flag=True, help="Keep printing until nothing more runs.")
@json_option
def logs(id: str | None, follow: bool, as_json: bool) -> None:
    """Print what the agent and the checks said.

    ID is a turn, or a task or a goal for all of its turns and reviews.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import logs as operation
    from midwatch.views.terminal import page, transcript

    with open_context() as context:
        if as_json:
            print_json(operation.logs(context, id, follow=follow))
            return
        subject = operation.subject_of(context, id)
        entries = operation.entries(context, subject, follow=follow)
        page.print_lines(transcript.describe(subject.id, entries), at_once=follow)


@click.command()
@_id
@click.option("--stat", is_flag=True, help="List the files instead of the patch.")
@json_option
def diff(id: str | None, stat: bool, as_json: bool) -> None:
    """Print the change of a goal, a task or a turn.

    A goal's is all that has landed. A task's includes its unlanded work. In a pipe the patch is
    exact, for `git apply`; at a terminal, credentials are masked.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import diff as operation
    from midwatch.views.terminal import page, patch

    with open_context() as context:
        found = operation.diff(
            context, id, with_patch=as_json or (sys.stdout.isatty() and not stat)
        )
        if found.changes and not (as_json or stat or sys.stdout.isatty()):
            for change in found.changes:
                page.print_lines([patch.heading(change)])
                click.echo(operation.exact_patch(context, found.id, change), nl=False)
            return
    if as_json:
        print_json(found)
    elif found.changes:
        page.print_lines(patch.describe(found, stat=stat))
    else:
        click.echo(found.note, err=True)


@click.command()
@_goal
@_all
@json_option
def verify(goal: str | None, everywhere: bool, as_json: bool) -> None:
    """Audit the store against git and the receipts.

    Exits 1 if it finds a problem. It changes nothing, and is safe during a run.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.upkeep import verify as operation
    from midwatch.views.terminal import audit, page

    with open_context() as context:
        found = operation.verify(context, goal, everywhere=everywhere)
    if as_json:
        print_json(found)
    else:
        page.print_lines(audit.describe(found))
    if not found.ok:
        raise SystemExit(1)


@click.command()
@_goal
@_all
@json_option
def usage(goal: str | None, everywhere: bool, as_json: bool) -> None:
    """Show what was spent, and what is left.

    By goal, task, role, agent and day. Without GOAL, it covers the goals of this repository.
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import spending as operation
    from midwatch.views.terminal import page, spending

    with open_context() as context:
        found = operation.usage(context, goal, everywhere=everywhere)
    if as_json:
        print_json(found)
    else:
        page.print_lines(spending.breakdown(found))


COMMANDS = [status, usage, show, logs, diff, verify]
