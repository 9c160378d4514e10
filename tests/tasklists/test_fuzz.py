"""Damaged lists are read or refused. Nothing else may happen, and what is read is in order."""

import json
from pathlib import Path

import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from midwatch.core.settings import Reading
from midwatch.core.text import plain
from midwatch.errors import InputError
from midwatch.tasklists.reading import read

FILES = sorted(Path(__file__).with_name("samples").iterdir())
TEXTS = [path.read_text(encoding="utf-8") for path in FILES]
DOCUMENTS = [text for text in TEXTS if text.startswith(("{\n", "[\n"))]
DOCUMENTS.append(f"[{','.join(TEXTS[0].splitlines())}]")
PIECES = ["", "\n", "- [ ] ", "## ", "[[task]]", '"', "[", "}", "\\ud800", "\x1b", "1e999", "nan"]
PIECES += [
    "|",
    ",",
    ";",
    "\t",
    ": ",
    "- ",
    "1. ",
    "---\n",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "!!x ",
    "]* ",
]
VALUES = [None, True, -1, 1.5, 10**30, "", " ", "\ud800", "1.1", "my-kiln-3", [], {}, [[]], [{}]]


def is_read_or_refused(text, asked=None):
    try:
        listed = read(text, "list", asked)
    except InputError as error:
        assert str(error).startswith("list")
        return
    earlier = set()
    for task in (item for item in listed.items if not item.skip):
        assert task.title and set(task.after) <= earlier and task.key not in earlier
        assert all(plain(text) == text for text in (task.key, task.title, task.details))
        assert sum(len(listed.passages[n].encode()) for n in task.context) <= 8_000
        earlier.add(task.key)


@seed(1)
@settings(max_examples=1_200, deadline=None, database=None)
@given(st.sampled_from(TEXTS), st.randoms(use_true_random=True))
def test_damaged_text(text, dice):
    for _ in range(dice.randint(1, 3)):
        at, other = dice.randrange(len(text) + 1), dice.randrange(len(text) + 1)
        piece = dice.choice([*PIECES, text[other : other + 60]])
        text = text[:at] + piece + text[at + dice.choice([0, 1, 30]) :]
    is_read_or_refused(text)
    is_read_or_refused(text, dice.choice(list(Reading)))


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(DOCUMENTS), st.sampled_from(VALUES), st.randoms(use_true_random=True))
def test_a_wrong_value_anywhere(text, value, dice):
    document = json.loads(text)
    nests, places = [document], []
    for nest in nests:
        for key in nest if isinstance(nest, dict) else range(len(nest)):
            places.append((nest, key))
            nests += [nest[key]] if isinstance(nest[key], dict | list) else []
    nest, key = dice.choice(places)
    nest[key] = value
    is_read_or_refused(json.dumps(document))
    is_read_or_refused(yaml.safe_dump(document))
