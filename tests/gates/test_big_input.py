"""Text on which a careless pattern would run for hours, and so into the suite's time limit."""

import pytest

from midwatch.core.secrets import Masker
from midwatch.ecosystems import make
from midwatch.ecosystems.definitions import definitions
from midwatch.ecosystems.protected import meddles
from midwatch.gates.credentials import exposed
from midwatch.gates.guard import renames
from midwatch.gates.guard.successors import Successors
from midwatch.git.trees import Lines

SIZE = 400_000
PIECES = ["a", " ", "\n", "(", '\\"', "a.", "a/", "-", "\\\n", "#\n", ", ", "a:", "://a", "\x1b]"]
PIECES += ["def f(", "import {\n", "from a import (\n", ";sh -", "a=1\n", "\n\t", "sk-ant-", "a b"]


@pytest.mark.real
@pytest.mark.parametrize("piece", PIECES, ids=repr)
def test_long_lines_and_big_files_are_read_through(piece):
    text = "x" + piece * (SIZE // len(piece)) + "\n"
    source = renames.Edit("a.py", "a.py", f"def old(): 1\n{text}", f"def new(): 1\n{text}")
    test = renames.Edit("t.py", "t.py", f"old()\n{text}", f"new()\n{text}!")
    assert renames.Renames([source], [test]).followed(test.old, test.new)
    old, new = (f"def test_{name}():\n f(2)\n{text}" for name in "ab")
    tests = Successors([renames.Edit("t.py", "t.py", old, new)], {})
    assert tests.only_renamed(["t.py::test_a", "t.py::missing"], ["t.py::test_b"]) == {
        "t.py::test_a"
    }
    assert tests.shares_kept(["t.py::test_a"], ["t.py::test_b"], []) == {"t.py::test_a": 1}
    assert make.put_back(f"all:\n{text}", f"all:\n{text}", []) == f"all:\n{text}"
    assert definitions([text], lambda _: False, str) == set()
    assert not meddles(text)
    assert bool(exposed([Lines("a", text, "")], [])) == (piece == "sk-ant-")
    assert Masker([]).text(text)
