"""The commands `tell`, `attach`, `start`, `sync` and `archive`."""

import sys

import click

from midwatch.cli.output import complete_id, goal_argument, json_option
from midwatch.cli.steering import apply
from midwatch.errors import InputError
from midwatch.operations.steering import attaching, commands, syncing, telling
from midwatch.operations.steering.telling import When


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[ID] TEXT", shell_complete=complete_id)
@click.option("--now", is_flag=True, help="Steer the turn that is running.")
@click.option("--interrupt", is_flag=True, help="Stop the turn, and begin the next with this.")
@json_option
def tell(words: tuple[str, ...], now: bool, interrupt: bool, as_json: bool) -> None:
    """Send a message to a task, or to a goal's leader. By default its next turn gets it."""
    if now and interrupt:
        raise click.UsageError("--now and --interrupt contradict each other. Give one.")
    when = When.NOW if now else When.INTERRUPT if interrupt else When.NEXT_TURN
    id, text = (words[0], " ".join(words[1:])) if len(words) > 1 else (None, words[0])
    apply(lambda context: telling.tell(context, id, text, when), as_json)


@click.command()
@click.argument("task", required=False, shell_complete=complete_id)
@click.option("--here", is_flag=True, help="For a session on a node: start a new one here.")
def attach(task: str | None, here: bool) -> None:
    """Take a task's session over, in its agent or in a shell."""
    if not sys.stdin.isatty():
        raise InputError("attach needs a terminal. From a script, use `midwatch tell`.")
    apply(lambda context: attaching.attach(context, task, click.echo, here=here), as_json=False)


@click.command()
@goal_argument
@json_option
def start(goal: str | None, as_json: bool) -> None:
    """Approve a draft's plan."""
    apply(lambda context: commands.start(context, goal), as_json)


@click.command()
@goal_argument
@json_option
def sync(goal: str | None, as_json: bool) -> None:
    """Merge the branch that a goal came from into it, with checks."""
    apply(lambda context: syncing.sync(context, goal), as_json)


@click.command()
@goal_argument
@json_option
def archive(goal: str | None, as_json: bool) -> None:
    """Put a goal away. Its branch and its history are kept."""
    apply(lambda context: commands.archive(context, goal), as_json, hint=False)


COMMANDS = [tell, attach, start, sync, archive]
