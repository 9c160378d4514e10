"""The commands with which the operator steps in."""

import sys
from collections.abc import Callable

import click

from midwatch.cli.output import complete_id, guard_option, json_option, print_json
from midwatch.core.settings import GuardMode
from midwatch.core.text import plain
from midwatch.operations.context import Context, open_context
from midwatch.operations.steering import commands

_id = click.argument("id", required=False, shell_complete=complete_id)


@click.command()
@click.argument(
    "words", nargs=-1, required=True, metavar="[GOAL] TITLE", shell_complete=complete_id
)
@click.option("--after", multiple=True, metavar="TASK", help="Start only once this task is done.")
@click.option("--check", multiple=True, metavar="CMD", help="One more check, for this task only.")
@click.option("--scope", multiple=True, metavar="GLOB", help="Hold changes outside these paths.")
@guard_option
@json_option
def add(
    words: tuple[str, ...],
    after: tuple[str, ...],
    check: tuple[str, ...],
    scope: tuple[str, ...],
    guard: GuardMode | None,
    as_json: bool,
) -> None:
    """Add a task to a goal. A finished goal reopens."""
    if len(words) > 2:
        raise click.UsageError('Put the title in quotes: midwatch add GOAL "TITLE"')
    goal = words[0] if len(words) == 2 else None
    apply(
        lambda context: commands.add(context, goal, words[-1], after, check, scope, guard), as_json
    )


@click.command()
@click.argument("question", shell_complete=complete_id)
@click.argument("text", nargs=-1, required=True)
@json_option
def answer(question: str, text: tuple[str, ...], as_json: bool) -> None:
    """Answer a question, with one of its choices or free text."""
    apply(lambda context: commands.answer(context, question, " ".join(text)), as_json)


@click.command()
@_id
@json_option
def pause(id: str | None, as_json: bool) -> None:
    """Start no more turns for a goal or a task."""
    apply(lambda context: commands.pause(context, id), as_json, hint=False)


@click.command()
@_id
@json_option
def resume(id: str | None, as_json: bool) -> None:
    """Let a paused goal or task go on."""
    apply(lambda context: commands.pause(context, id, paused=False), as_json)


@click.command()
@_id
@json_option
def cancel(id: str | None, as_json: bool) -> None:
    """Stop a goal or a task. Its work is kept."""
    apply(lambda context: commands.cancel(context, id), as_json, hint=False)


@click.command()
@_id
@click.option("--fresh", is_flag=True, help="Replace the agent's session with a new one.")
@click.option("--because", metavar="TEXT", help="A remark for the task. Sends a done one back.")
@json_option
def retry(id: str | None, fresh: bool, because: str | None, as_json: bool) -> None:
    """Try a parked or cancelled task, or goal, again, or send a done task back.

    The counts that parked it are reset, and its last candidate is checked again before a turn is
    spent on it.
    """
    apply(lambda context: commands.retry(context, id, fresh=fresh, because=because), as_json)


@click.command()
@click.argument("tasks", nargs=-1, required=True, metavar="TASK...", shell_complete=complete_id)
@json_option
def drop(tasks: tuple[str, ...], as_json: bool) -> None:
    """Take the work of landed tasks off the goal's branch.

    What remains is checked first. A branch that was pushed or merged gets a revert, and any other
    loses the commits. The work is kept in a ref.

    \b
    Exit codes: 0 dropped, 1 nothing changed, 2 bad input.
    """
    from midwatch.operations.steering import dropping

    with open_context() as context:
        dropped = dropping.drop(context, tasks)
    if as_json:
        print_json(dropped)
    else:
        click.echo(plain("\n\n".join(filter(None, [dropped.output, dropped.message]))))
    sys.exit(dropped.exit_code)


def apply(
    operation: Callable[[Context], commands.Change], as_json: bool, hint: bool = True
) -> None:
    with open_context() as context:
        change = operation(context)
    if as_json:
        print_json(change)
    elif hint and not change.controller:
        click.echo(f"{change.message} No controller is running: midwatch run --goal {change.goal}")
    else:
        click.echo(change.message)


COMMANDS = [add, answer, pause, resume, cancel, retry, drop]
