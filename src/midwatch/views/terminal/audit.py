"""What `verify` found."""

from collections.abc import Iterator

from midwatch.core.text import count
from midwatch.operations.upkeep.verify import Audit
from midwatch.views.terminal.page import Line, line


def describe(audit: Audit) -> Iterator[Line]:
    for label, style, findings in (
        ("note", "dim", audit.notes),
        ("problem", "red", audit.problems),
    ):
        for finding in findings:
            yield Line([(finding.subject, "bold"), f": {finding.text}"], [(f"{label:<9}", style)])
    covered = (
        f"{count(len(audit.goals), 'goal')}, {count(audit.turns, 'turn')} "
        f"and {count(audit.landings, 'landing')}"
    )
    found = ("No problems", "green") if audit.ok else (count(len(audit.problems), "problem"), "red")
    yield line(found, f" in {covered}.")
