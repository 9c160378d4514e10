"""docs/architecture.md says what the code does."""

import re
from pathlib import Path

import midwatch
from midwatch.core.states import TRANSITIONS

PAGE = (Path(__file__).parents[2] / "docs/architecture.md").read_text()


def test_its_table_of_states_has_the_legal_moves_and_no_other():
    table = PAGE.partition("| Kind | From | To |\n|---|---|---|\n")[2].partition("\n\n")[0]
    told, kind = set(), ""
    for row in table.splitlines():
        named, olds, news = (cell.strip(" `") for cell in row.split("|")[1:4])
        kind = named or kind
        told |= {(kind, old, new) for old in olds.split(", ") for new in news.split(", ")}
    assert told == {
        (kind.__name__, kind(old).value, kind(new).value)
        for kind, moves in TRANSITIONS.items()
        for old, news in moves.items()
        for new in news.split()
    }


def test_every_file_that_it_names_exists():
    named = re.findall(r"`(\w+/[\w./]*)`", PAGE.replace("`src/midwatch/`", ""))
    assert named
    assert [path for path in named if not (Path(midwatch.__file__).parent / path).exists()] == []
