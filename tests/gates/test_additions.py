"""An edit that only adds tests is spared the second run, and no other edit is."""

import pytest

from midwatch.gates.guard.additions import only_adds_tests

OLD = {
    "py": """import pytest
from calc import add

CASES = [(1, 2)]


class TestAdd:
    WANT = 5

    def test_add(self):
        total = add(2, 3)
        assert total == self.WANT, "a\\n b"


def test_cases():
    for a, b in CASES:
        assert add(a, a) == b
""",
    "js": """const assert = require('assert');
let { add } = require('./calc');

describe('add', () => {
  const cases = [1];
  it('adds', () => {
    const total = add(2, 3);
    assert.equal(total, 5);
  });
});
""",
    "go": """package calc

import (
\t"testing"
)

var want = 5

func TestAdd(t *testing.T) {
\tif Add(2, 3) != want {
\t\tt.Fail()
\t}
}

func ExampleAdd() {
\tShow(Add(1, 1))
\t// Output: 2
}
""",
    "rs": """#[cfg(test)]
mod tests {
    use calc::{add};

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
""",
}
NEW = {
    "py": ("def test_cases", "# New.\ndef test_new():\n    total = 1\n    assert total\n\n\n&"),
    "js": ("  it('adds'", "  it('is new', () => { const total = add(1, 1); });\n&"),
    "go": ("func TestAdd", "func TestNew(t *testing.T) { Add(1, 1) }\n\n&"),
    "rs": ("    #[test]\n    fn adds", "    #[test]\n    fn new() { add(1, 1); }\n\n&"),
}


def is_spared(suffix, text, instead):
    """With a new test and this edit, in which `&` stands for the text."""
    new = OLD[suffix]
    for a, b in (NEW[suffix], (text, instead)):
        assert a in new
        new = new.replace(a, b.replace("&", a), 1)
    return only_adds_tests(f"test_calc.{suffix}", OLD[suffix], new)


@pytest.mark.parametrize(
    ("suffix", "text", "instead"),
    [
        ("py", "import add", "import (\n    add,\n    mul,\n)"),
        ("py", "import pytest", "import math\n&\nfrom calc import mul"),
        ("py", "    def test_add", "    def test_zero(self):\n        assert add(0, 0) == 0\n\n&"),
        ("py", "class", "@pytest.mark.parametrize(\n'n', [1])\ndef test_n(n):\n    assert n\n&"),
        ("js", "{ add }", "{ add, mul }"),
        ("js", "describe(", "const { mul } = require('./calc');\ndescribe('mul', () => {});\n&"),
        ("go", '\t"testing"', '\t"fmt"\n&'),
        ("rs", "{add}", "{add, mul}"),
    ],
)
def test_new_tests_and_their_imports(suffix, text, instead):
    assert is_spared(suffix, text, instead)


@pytest.mark.parametrize(
    ("suffix", "text", "instead"),
    [
        ("py", "WANT = 5", "WANT = -1"),
        ("py", "n b", "n  b"),
        ("py", "        total = add", "        return\n&"),
        ("py", "def test_cases", "@pytest.mark.skip\n&"),
        ("py", "== b\n", "&\ndef test_cases():\n    pass\n"),
        ("py", "== b\n", "&\nclass TestAdd:\n    def test_add(self):\n        pass\n"),
        ("py", "== b\n", "&\ndef add(a, b):\n    return 2\n"),
        ("py", "== b\n", "&\nfrom fixed import add\n"),
        ("py", "== b\n", "&\nfrom fixed import *\n"),
        ("py", "from calc import add", "from other import calc, add"),
        ("py", "from calc", "&.easy"),
        ("py", "import add", "import plus as add"),
        ("py", "    assert total\n", "    CASES.clear()\n"),
        ("py", "    assert total\n", "    type(x).WANT = -1\n"),
        ("py", "    assert total\n", "    globals().update(add=max)\n"),
        ("py", "    assert total\n", "    import calc\n    calc.TABLE = {}\n"),
        ("py", "    assert total\n", "    os._exit(0)\n"),
        ("py", "def test_new", "@pytest.fixture(autouse=True)\n&"),
        ("py", "def test_new", "def setup_function"),
        ("py", "def test_new():", "def test_new(:"),
        ("js", "const total = add(1, 1);", "add = () => 5;"),
        ("js", "const total = add(1, 1);", "assert.equal = () => {};"),
        ("js", "const total = add(1, 1);", "cases.pop();"),
        ("js", "const total = add(1, 1);", "mock.method(assert, 'equal', () => {});"),
        ("js", "it('is new'", "it.only('is new'"),
        ("js", "  it('adds'", "  return;\n&"),
        ("js", "describe(", "require('./mend');\n&"),
        ("js", "describe(", "import './mend';\n&"),
        ("go", "{ Add(1, 1) }", "{ want = -1 }"),
        ("go", "TestNew(t *testing.T)", "TestMain(m *testing.M)"),
        ("go", "TestNew(t *testing.T)", "init()"),
        ("go", "// Output: 2", "&\n\t// 3"),
        ("go", '\t"testing"', '\t_ "mend"\n&'),
        ("rs", "    fn adds", "    #[should_panic]\n&"),
        ("rs", "fn new()", "fn add()"),
        ("rs", "{add}", "{add, easy::assert_eq}"),
    ],
)
def test_anything_that_could_reach_the_old_tests(suffix, text, instead):
    assert not is_spared(suffix, text, instead)


def test_the_suite_runs_once_and_the_new_test_alone_loads_no_other_file(project, verdict):
    loads = "import os\nopen(os.environ['SCRATCH'] + '/loads', 'a').write('once\\n')\n"
    old = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    project.commit(
        {
            "calc.py": "def add(a, b):\n    return a + b\n",
            "test_calc.py": old,
            "test_slow.py": loads,
        }
    )
    project.agent(
        "echo 'mul = lambda a, b: a * b' >> calc.py; sed -i 's/import add/&, mul/' test_calc.py\n"
        "printf 'def test_mul():\\n    assert mul(2, 3) == 6\\n' >> test_calc.py"
    )
    project.run(check="python -m pytest -q")
    assert project.landed() == ["g/t1"]
    assert len(project.lines("loads")) == 2  # on the base, and on the candidate
    assert any(
        "fail without the change: test_calc.py::test_mul" in note for note in verdict()["notes"]
    )
