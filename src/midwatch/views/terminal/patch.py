"""A change, as a patch or as a list of files: `diff`."""

from collections.abc import Iterator

from midwatch.core.patches import visible
from midwatch.core.text import count
from midwatch.operations.reading.diff import Change, Diff
from midwatch.views.terminal.page import BLANK, Fit, Line, line, verbatim

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def describe(diff: Diff, *, stat: bool) -> Iterator[Line]:
    for number, change in enumerate(diff.changes):
        if number:
            yield BLANK
        yield heading(change)
        yield from _files(change) if stat else styled(change.patch)


def heading(change: Change) -> Line:
    added = sum(file.added or 0 for file in change.files)
    removed = sum(file.removed or 0 for file in change.files)
    size = f"  ({count(len(change.files), 'file')}, +{added:,} -{removed:,})"
    return line((f"# {change.title}", "yellow"), (size, "dim"))


def _files(change: Change) -> Iterator[Line]:
    for file in change.files:
        name = " → ".join(map(visible, filter(None, [file.old_path, file.path])))
        if file.added is None:
            yield Line([name], [(f"{'binary':>13}  ", "dim")], Fit.LEAVE)
        else:
            lead = (f"{f'+{file.added}':>6} ", "green"), (f"{f'-{file.removed}':>6}  ", "red")
            yield Line([name], lead, Fit.LEAVE)


def styled(patch: str) -> Iterator[Line]:
    heading = False
    for text in patch.removesuffix("\n").split("\n"):
        heading = text.startswith("diff ") or (heading and not text.startswith("@@"))
        yield verbatim((text, "bold" if heading else _STYLES.get(text[:1], "")))
