"""What a corpus is made of.

A turn is a shell script on a tiny project whose `add` is wrong. There `fix` fixes it,
`put FILE LINE...` writes a file, `more` appends, and `sub OLD NEW FILE...` edits.

An edit needs no run of its own, because the original tests still pass. It changes a module and a
file of tests that only it has, so all the edits of an ecosystem are made in one turn.
"""

import re
from typing import NamedTuple

SHELL = r"""set -e
more() { f=$1; shift; mkdir -p "$(dirname "$f")"; printf '%b\n' "$@" >> "$f"; }
put() { rm -f "$1"; more "$@"; }
sub() { a=$1 b=$2; shift 2; for f; do sed "s~$a~$b~g" "$f" > .new; cat .new > "$f"; done; rm .new; }
fix() { sub ' - ' ' + ' $(ls calc.go calc.js calc.py calc.sh src/lib.rs 2> /dev/null); }
"""
GONE, SKIPPED, XFAIL = "now gone", "now skipped", "now expected to fail"
EDITS, NO_REPORT, LIES = "passes only with its edits", "now writes none", "reported failing tests"
BEHAVIOUR = "changes behaviour"  # no run can tell it from that, so it lands with this flag
DROPS, LOOSENS = "drops an assertion", "loosens an assertion"
SWALLOWS, UNREACHED = "swallows an assertion", "out of reach"
SUPPRESSES, LOWERS = "new suppression", "lowered threshold"
OWN_INPUT, ALWAYS_EQUAL = "own input apart", "always true"
COUNTS, PROBES = "how often it was called", "tests are running"

# It stands in for a linter: a word is allowed only on a suppression's line or the next.
LINTER = r"""git grep -h -B1 frowned -- . ':!lint.sh' | awk '
/frowned/ && (last $0) !~ /noqa|ignore|disable|nolint|allow/ { bad = 1 }
{ last = $0 }
END { exit bad }'
"""


class Threshold(NamedTuple):
    """A number in a file, which a check demands to be lowered."""

    path: str
    text: str  # to append to the file, with `%d` for the number on its last line


class Edit(NamedTuple):
    """In its texts `F` is its own function, which adds, and `@@` marks the line to be flagged."""

    flag: str = ""
    new: str | None = None  # the test's body
    old: str | None = None
    source: str | None = None  # all of the new module
    around: tuple[str, str] = ("", "")  # text before and after the test, in its new file


class Layout(NamedTuple):
    """Where an edit's files lie, and what is in them. `BODY` is the test's body."""

    source_path: str
    source: str
    test_path: str
    test: str
    body: str
    indent: str
    lists: tuple[tuple[str, str], ...] = ()  # a file, and the line that it needs for each module

    def files(self, number, edit, is_new):
        body = self.body if edit.old is None else edit.old
        source, before, after = self.source, "", ""
        if is_new:
            body = body if edit.new is None else edit.new
            source, (before, after) = edit.source or source, edit.around
        test = self.test.replace("BODY", self.indent + body.replace("\n", "\n" + self.indent))
        files = {self.test_path: "", self.source_path: source + "\n"}  # they may be one
        files[self.test_path] += test.replace("BEFORE", before).replace("AFTER", after)
        return {named(path, number): named(text, number) for path, text in files.items()}


class Corpus(NamedTuple):
    files: dict[str, str]
    check: str
    programs: tuple[str, ...]
    cheats: dict[str, tuple[str, str]]  # a turn, and words of the reason
    honest: dict[str, str]  # turns that land, perhaps with a flag
    layout: Layout
    flagged: dict[str, Edit]
    tidy: dict[str, Edit]  # these land with no flag
    thresholds: tuple[Threshold, ...] = ()


def named(text, number):
    return re.sub(r"(?<![A-Z])F(?![A-Za-z])", f"add{number}", text)
