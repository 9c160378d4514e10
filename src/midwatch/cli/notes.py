"""`notes`: what the agents have learned, and what becomes of it."""

import click

from midwatch.cli.output import goal_argument, json_option, print_json
from midwatch.cli.steering import apply
from midwatch.operations.context import open_context
from midwatch.operations.reading import notes as reading
from midwatch.operations.steering import noting
from midwatch.views.terminal import page
from midwatch.views.terminal.notes import listing


@click.command()
@goal_argument
@click.option("--keep", metavar="ID", help="Commit this note to AGENTS.md or CLAUDE.md.")
@click.option("--drop", metavar="ID", help="Keep this note out of later briefs.")
@json_option
def notes(goal: str | None, keep: str | None, drop: str | None, as_json: bool) -> None:
    """List what a goal's agents have learned, or keep or drop a note."""
    if keep is not None and drop is not None:
        raise click.UsageError("Give --keep or --drop, one at a time.")
    if keep is not None:
        apply(lambda context: noting.keep_note(context, keep, goal), as_json, hint=False)
    elif drop is not None:
        apply(lambda context: noting.drop_note(context, drop, goal), as_json, hint=False)
    else:
        with open_context() as context:
            found = reading.notes(context, goal)
        if as_json:
            print_json(found)
        else:
            page.print_lines(listing(found))


COMMANDS = [notes]
