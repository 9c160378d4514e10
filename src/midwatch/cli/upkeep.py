"""The commands for before and after a night. Each imports what it needs when it runs."""

import signal
import sys
from pathlib import Path

import click

from midwatch.cli.output import json_option, print_json

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.command()
@click.option("--force", is_flag=True, help="Replace a midwatch.toml that exists.")
@json_option
def init(force: bool, as_json: bool) -> None:
    """Write a midwatch.toml for this repository."""
    from midwatch.operations.upkeep import init as operation
    from midwatch.views.terminal import page, upkeep

    written = operation.init(Path.cwd(), force=force)
    if as_json:
        print_json(written)
    else:
        page.print_lines(upkeep.written(written))


@click.command()
@click.option("--check", multiple=True, metavar="CMD", help="Try this check. May be repeated.")
@click.option("--minimize", metavar="CMD", help="Try this measure, as `run` takes it.")
@click.option("--maximize", metavar="CMD", help="Or this one.")
@click.option("--confirm", metavar="CMD", help="And this second measure.")
@click.option("--agent", metavar="NAME", help="Examine this agent, not the configured ones.")
@click.option("--notify", is_flag=True, help="Send a test message to each `notify` URL.")
@json_option
def doctor(
    check: tuple[str, ...],
    minimize: str | None,
    maximize: str | None,
    confirm: str | None,
    agent: str | None,
    notify: bool,
    as_json: bool,
) -> None:
    """Rehearse a night without spending a token.

    It runs the setup and the checks in a fresh worktree, and the checks again with the source
    broken on purpose. It tries the measures and the ratchets. Exits 0 if a night could start, and
    2 if not.
    """
    from midwatch.config.measures import with_measure
    from midwatch.core.settings import Flags
    from midwatch.core.text import given
    from midwatch.operations.upkeep import doctor as operation
    from midwatch.views.terminal import page, upkeep

    leave_in_good_order_on_signals()
    flags = Flags([given(command, "check") for command in check] or None, agent, confirm=confirm)
    flags = with_measure(flags, minimize, maximize, None)
    if flags.confirm and not flags.measure:
        raise click.UsageError("--confirm needs --minimize or --maximize.")
    stream = page.Forgiving(sys.stderr if as_json else sys.stdout)
    found = operation.examine(
        Path.cwd(),
        flags,
        lambda finding: page.print_lines([upkeep.finding(finding)], stream),
        notify=notify,
    )
    if as_json:
        print_json(found)
    else:
        page.print_lines(upkeep.conclusion(found), stream)
    sys.exit(0 if found.ok else 2)


def leave_in_good_order_on_signals() -> None:
    for number in _ENDING:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _leave_in_good_order)


def _leave_in_good_order(number: int, frame: object) -> None:
    """A second signal must not cut the cleaning up short."""
    for each in _ENDING:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be removed, and remove nothing.")
@click.option("--older-than", metavar="DURATION", help="Only what is this old, such as 7d; or 0.")
@json_option
def gc(dry_run: bool, older_than: str | None, as_json: bool) -> None:
    """Free disk space. No work is removed.

    It removes the worktrees of goals that are not running, logs older than 14 days, and the
    per-test results of finished goals, in all your repositories.
    """
    from midwatch.core import durations
    from midwatch.operations.context import open_context
    from midwatch.operations.upkeep import gc as operation
    from midwatch.views.terminal import page, upkeep

    age: float | None = None
    if older_than is not None:
        try:
            age = 0 if older_than.rstrip("dhms") == "0" else durations.parse(older_than)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--older-than") from None
    with open_context() as context:
        found = operation.collect(context, older_than=age, dry_run=dry_run)
    if as_json:
        print_json(found)
    else:
        page.print_lines(upkeep.collection(found))


COMMANDS = [init, doctor, gc]
