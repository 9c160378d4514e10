"""The command that shows Midwatch at work without an account."""

import signal
import sys

import click

from midwatch.cli.output import json_option
from midwatch.cli.running import begin, see_through
from midwatch.core.ids import numbered
from midwatch.core.settings import Flags
from midwatch.core.text import plain
from midwatch.operations.context import open_context
from midwatch.operations.starting import start

_TEAM = """\
This team is scripted: no model runs, nothing is billed, and its tokens and cost are made up.
The checks, the guard and the landings are the real thing. In about a minute it will need you
twice: for a question, and for a change that the guard holds.

  {link}

Ctrl-C stops the team and the dashboard."""


@click.command()
@click.option("--agent", metavar="NAME", help="Let your real agent solve it, which costs tokens.")
@click.option("--serve", is_flag=True, help="Watch a scripted team in the dashboard instead.")
@click.option(
    "--port", type=click.IntRange(0, 65_535), metavar="N", help="For --serve. Default: a free one."
)
@click.option("--pace", type=click.FloatRange(0, 60), default=1.5, hidden=True)  # seconds a line
@json_option
def demo(agent: str | None, serve: bool, port: int | None, pace: float, as_json: bool) -> None:
    """Watch a goal run on a small example repository.

    By default the agent is scripted, so no account is needed. All else is the real thing.
    """
    if serve and (agent or as_json):
        raise click.UsageError("--serve shows a scripted team, and takes no --agent or --json.")
    if port is not None and not serve:
        raise click.UsageError("--port is the dashboard's. Add --serve.")
    if serve:
        _serve_team(port or 0, pace)
    else:
        sys.exit(_run_example(agent, as_json))


def _run_example(agent: str | None, as_json: bool) -> int:
    from midwatch.demo.example import create_example

    example = create_example(agent)
    click.echo(example.introduction, err=as_json)
    with open_context(example.path, create=True) as context:
        id = next(id for id in numbered("demo") if not context.store.goals.find(id))
        request = start.Request(example.objective, id, flags=Flags(agent=example.agent))
        proposals = start.propose(context, request)
        begin(context, proposals, as_json)
        code = see_through(context, [proposals[0].goal.id], once=False, wait=False, as_json=as_json)
    click.echo(plain(f"\nThe example is in {example.path}"), err=as_json)
    return code


def _serve_team(port: int, pace: float) -> None:
    from midwatch.demo import team
    from midwatch.web.serving import serve

    # The team is detached, and would wait for its answers for ever once the terminal had closed.
    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with team.stage(pace) as repository:

        def on_ready(link: str) -> None:
            team.begin(repository)  # only now, so that a port that is taken starts nothing
            click.echo(_TEAM.format(link=link))
            click.echo(plain(f"The example and its MIDWATCH_HOME are in {repository.parent}"))

        serve("127.0.0.1", port, on_ready, repository)


COMMANDS = [demo]
