"""A goal's measures, from its flags and its ratchets."""

from msgspec.structs import replace

from midwatch.config.file import Config, RatchetTable
from midwatch.core import quantities
from midwatch.core.measures import Measure, Purpose
from midwatch.core.settings import MOST_TURNS, Flags
from midwatch.core.text import given, one_line
from midwatch.errors import InputError


def with_measure(
    flags: Flags, minimize: str | None, maximize: str | None, target: str | float | None
) -> Flags:
    if minimize is not None and maximize is not None:
        raise InputError("--minimize and --maximize contradict each other. Give one.")
    command = maximize if minimize is None else minimize
    measure = None if command is None else Measure(given(command, "measure"), minimize is None)
    aim = None if target is None else quantities.parse(str(target))
    if target is not None and aim is None:
        raise InputError(
            f"--target takes a number, such as 50 or 12ms, and not {one_line(str(target))!r}."
        )
    if flags.patience is not None and not 1 <= flags.patience <= MOST_TURNS:
        raise InputError("--patience must be a positive number of experiments.")
    confirm = None if flags.confirm is None else given(flags.confirm, "command of --confirm")
    return replace(flags, measure=measure, target=aim, confirm=confirm)


def refuse_contradictions(flags: Flags) -> None:
    if flags.measure is None:
        if flags.confirm or flags.target or flags.patience:
            raise InputError("--confirm, --target and --patience need --minimize or --maximize.")
        return
    others: dict[str, object] = {
        "--plan or --draft": flags.plan,
        "--lanes": (flags.lanes or 1) > 1,
        "--every": flags.every,
    }
    others |= {"--tasks-from": flags.tasks_from, "--pr-each": flags.pr_each}
    if other := next((name for name, value in others.items() if value), None):
        raise InputError(
            f"A goal with --minimize or --maximize cannot have {other}. "
            "Use --workers to run several at once, or [ratchets] to hold a number in any goal."
        )


def resolve(config: Config, flags: Flags) -> list[Measure]:
    found = [_ratchet(name, table) for name, table in config.ratchets.items()]
    if measure := flags.measure:
        found.append(measure)
        found += (
            [Measure(flags.confirm, measure.maximize, Purpose.CONFIRM)] if flags.confirm else []
        )
    return found


def _ratchet(name: str, table: RatchetTable) -> Measure:
    tolerance = quantities.parse(str(table.tolerance))
    assert tolerance
    is_share, command = tolerance.unit == "%", (table.minimize or "").strip()
    slack = tolerance.value / 100 if is_share else tolerance.value
    return Measure(
        command or table.maximize or "", not command, Purpose.RATCHET, name, slack, is_share
    )
