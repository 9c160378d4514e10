"""The command that makes a machine one of a fleet."""

import sys
import time
from pathlib import Path

import click

from midwatch.core.settings import MOST_WORKERS
from midwatch.core.text import plain
from midwatch.views.terminal import page


@click.command()
@click.option(
    "--slots",
    type=click.IntRange(1, MOST_WORKERS),
    default=2,
    metavar="N",
    help="Turns and checks at once. Default: 2.",
)
@click.option("--temporal", metavar="HOST:PORT", help="Default: `fleet.temporal`.")
@click.option("--name", metavar="NAME", help="Default: the host's name.")
@click.option(
    "--include-from",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where this machine keeps the `include` files.",
)
def node(slots: int, temporal: str | None, name: str | None, include_from: Path | None) -> None:
    """Run turns and checks for the goals of other machines.

    It offers the agents that are installed or configured here. Whoever can write to the Temporal
    namespace can run commands on this machine.

    SIGTERM or Ctrl-C lets its jobs finish. A second stops them, and keeps their work.
    """

    from midwatch.operations.starting import fleets

    def say(text: str) -> None:
        stamped = f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {plain(text)}"
        print(stamped, file=page.Forgiving(sys.stdout), flush=True)

    fleets.be_a_node(Path.cwd(), temporal, slots, name, include_from, say)


COMMANDS = [node]
