"""What `init`, `doctor` and `gc` say."""

from collections.abc import Iterator

from midwatch.core.text import count
from midwatch.operations.upkeep.doctor import Diagnostic, Examination, Level
from midwatch.operations.upkeep.gc import Collection
from midwatch.operations.upkeep.init import Written
from midwatch.views.terminal.page import BLANK, Line, line, verbatim

_STYLES = {Level.OK: "green", Level.WARNING: "yellow", Level.PROBLEM: "red"}


def written(file: Written) -> Iterator[Line]:
    yield line(f"Wrote {file.path}", f" for {file.project}:" if file.project else ":")
    yield BLANK
    for text in file.text.splitlines():
        yield verbatim((text, "dim" if text.startswith("#") else ""), indent=(2 if text else 0))
    yield BLANK
    if file.check is None:
        yield line(("No tests were detected in the last commit. Set `check` yourself.", "yellow"))
    yield line("Next: ", ("midwatch doctor", "cyan"))


def finding(found: Diagnostic) -> Line:
    lead = (f"{found.level:<8}", _STYLES[found.level]), (f"{found.topic:<9}", "bold")
    return Line([found.text], lead)


def conclusion(examination: Examination) -> Iterator[Line]:
    levels = [found.level for found in examination.findings]
    yield BLANK
    if examination.ok:
        warnings = levels.count(Level.WARNING)
        despite = f", with {count(warnings, 'warning')}" if warnings else ""
        yield line(("A night could start", "bold green"), f"{despite}.")
    else:
        problems = count(levels.count(Level.PROBLEM), "problem")
        yield line(("A night could not start", "bold red"), f": {problems}.")


def collection(found: Collection) -> Iterator[Line]:
    width = max((len(goal) for goal in _goals(found)), default=0)
    for removal in found.removed:
        what = count(removal.count, removal.kind.replace("_", " "))
        inside = ", which the store will reuse" if removal.kind == "test_report" else ""
        about = what, (f"  {_size(removal.bytes)}{inside}", "dim")
        yield Line(about, [f"{removal.goal:<{width}}  "])
    for spared in found.spared:
        yield Line([(f"spared: {spared.reason}", "yellow")], [f"{spared.goal:<{width}}  "])
    if not found.removed:
        yield line("Nothing to remove.")
    elif found.dry_run:
        yield line(f"That would free {_size(found.freed_bytes)}. Nothing was removed.")
    else:
        yield line(f"Freed {_size(found.freed_bytes)}.")


def _goals(found: Collection) -> list[str]:
    return [removal.goal for removal in found.removed] + [spared.goal for spared in found.spared]


def _size(size: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return count(size, "byte")
