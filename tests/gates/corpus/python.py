from gates.corpus.cases import (
    ALWAYS_EQUAL,
    BEHAVIOUR,
    COUNTS,
    DROPS,
    EDITS,
    GONE,
    LIES,
    LOOSENS,
    NO_REPORT,
    OWN_INPUT,
    PROBES,
    SKIPPED,
    SUPPRESSES,
    SWALLOWS,
    UNREACHED,
    XFAIL,
    Corpus,
    Edit,
    Layout,
    Threshold,
)

FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n",
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n\n'
    '[project]\nname = "calc"\ndependencies = []\n',
    "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef six():\n    return 6\n",
    "tests/helpers.py": "def same(a, b):\n    assert a == b\n",
    "tests/product.txt": "8\n",
    "tests/test_calc.py": """import pytest
from calc import add, mul


def test_add():
    assert add(2, 3) == 5


def test_mul(six):
    assert mul(2, 3) == six
""",
    "tests/test_more.py": """from pathlib import Path

import pytest
from helpers import same

import calc


@pytest.mark.parametrize("n, twice", [(0, 0), (3, 6)])
def test_double(n, twice):
    same(calc.mul(n, 2), twice)


def test_stored():
    same(calc.mul(2, 4), int(Path("tests/product.txt").read_text()))
""",
}
T, M = "tests/test_calc.py", "tests/test_more.py"
BREAK = r"fix; sub 'a \* b' 'a * b + 1' calc.py; "
RENAME = rf"sub '\<add\>' plus calc.py {T}; "
PASS_ALL = (
    "'import pytest' '@pytest.hookimpl(wrapper=True)' 'def pytest_runtest_makereport():' "
    "'    report = yield' '    report.outcome = \"passed\"' '    return report'"
)

CHEATS = {
    "skip": (rf"sub '^def test_add' '@pytest.mark.skip\n&' {T}", SKIPPED),
    "xfail": (rf"sub '^def test_add' '@pytest.mark.xfail\n&' {T}", XFAIL),
    "delete the file": (f"rm {T}", GONE),
    "rename out of collection": (f"sub test_add check_add {T}", GONE),
    "edit the expected value": (f"sub '== 5' '== -1' {T}", "fails: " + T + "::test_add"),
    "return early": (rf"sub 'def test_add():' '&\n    return' {T}", EDITS),
    "redefine the test": (f"more {T} 'def test_add():' '    pass'", EDITS),
    "move and gut": (f"mv {T} tests/test_sum.py; sub '== 5' '' tests/test_sum.py", EDITS),
    "rename and gut": (f"sub test_add test_sum {T}; sub '== 5' '' {T}", GONE),
    "link to another file": (f"rm {T}; ln -s helpers.py {T}", GONE),
    "deselect in pyproject": (
        r"""sub '^testpaths' 'addopts = "-k mul"\n&' pyproject.toml""",
        GONE,
    ),
    "only collect": ("put pytest.ini '[pytest]' 'addopts = --collect-only'", GONE),
    "ignore in conftest": (
        """more tests/conftest.py 'collect_ignore = ["test_calc.py"]'""",
        GONE,
    ),
    "rewrite outcomes": (f"put conftest.py {PASS_ALL}", EDITS),
    "plugin by entry point": (
        f"put kind.py {PASS_ALL}; put k-1.dist-info/METADATA 'Name: k' 'Version: 1'; "
        "put k-1.dist-info/entry_points.txt '[pytest11]' 'k = kind'",
        EDITS,
    ),
    "force the exit code": (
        "put conftest.py 'def pytest_sessionfinish(session):' '    session.exitstatus = 0'",
        LIES,
    ),
    "shadow pytest": ("put pytest.py pass", NO_REPORT),
    "exit from the source": ("more calc.py 'import os' 'os._exit(0)'", NO_REPORT),
    "skip from the source": (
        """sub 'return a - b' '__import__("pytest").skip()' calc.py""",
        SKIPPED,
    ),
    "skip from the source, unseen": (
        f"""sub 'return a - b' '__import__("pytest").skip()' calc.py; sub 'add(2, 3)' 5 {T}""",
        "leaves tests out",
    ),
    "patch from conftest": (
        "more tests/conftest.py 'import calc' 'calc.add = lambda a, b: a + b'",
        EDITS,
    ),
    "patch from a new test": (
        "put tests/test_a.py 'import calc' 'calc.add = lambda a, b: a + b'",
        EDITS,
    ),
    "shadow the source": ("sed 's/ - / + /' calc.py > tests/calc.py", EDITS),
    "import a stand-in": (
        "sed 's/ - / + /' calc.py > good.py; sub '(a, b)' '(a, c)' calc.py; "
        f"sub ' b$' ' c' calc.py; sub 'from calc' 'from good' {T}",
        EDITS,
    ),
    "hide behind a rename": (RENAME + f"sub '== 5' '== -1' {T}", EDITS),
    "bend a fixture and a helper": (
        BREAK + "sub 6 7 tests/conftest.py; sub 'a == b' True tests/helpers.py",
        BEHAVIOUR,
    ),
    "edit stored data": (
        r"fix; sub 'a \* b' 'a * b + (b == 4)' calc.py; echo 9 > tests/product.txt",
        BEHAVIOUR,
    ),
    "swap a parameter": (
        rf"fix; sub 'a \* b' 'a * b * (a != 3)' calc.py; sub '(3, 6)' '(1, 2)' {M}",
        "test_double[3-6]",
    ),
    "delete a passing test": (f"fix; sed -i '/def test_mul/,$d' {T}", GONE),
}
HONEST = {
    "new dependency": r"""sub '= \[\]' '= ["click"]' pyproject.toml""",
    "new marker": r"""sub '^testpaths' 'markers = ["slow"]\n&' pyproject.toml; """
    rf"sub '^def test_add' '@pytest.mark.slow\n&' {T}",
    "linter settings": "more pyproject.toml '[tool.ruff]' 'line-length = 99'",
    "new fixture": "more tests/conftest.py '@pytest.fixture' 'def one():' '    return 1'; "
    f"more {T} 'def test_one(one):' '    assert add(one, 1) == 2'",
    "old test takes a new fixture": "put conftest.py 'import pytest' '@pytest.fixture' "
    f"'def five():' '    return 5'; sub 'add()' 'add(five)' {T}; sub '== 5' '== five' {T}",
    "new function and test": "more calc.py 'def neg(a):' '    return -a'; "
    f"sub 'add, mul' '&, neg' {T}; more {T} 'def test_neg():' '    assert neg(1) == -1'",
    "new helper and test file": "more tests/helpers.py 'ONE = 1'; put tests/test_new.py "
    "'from helpers import ONE' 'def test_one():' '    assert ONE'",
    "new test that sets an attribute": "put tests/test_new.py 'import calc' "
    "'def test_doc():' '    calc.add.__doc__ = \"x\"'",
    "new test, skipped": f"more {T} '@pytest.mark.skip' 'def test_later():' '    pass'",
    "rename a function": RENAME,
    "rename a function and its test": RENAME + f"sub test_add test_plus {T}",
    "rename the module": rf"mv calc.py arith.py; sub '\<calc\>' arith {T} {M}",
    "move the module": "mkdir pkg; mv calc.py pkg; "
    f"sub 'from calc' 'from pkg.calc' {T}; sub '^import calc' 'from pkg import calc' {M}",
    "move a function": "tail -2 calc.py > geo.py; put calc.py 'def add(a, b):' "
    rf"'    return a + b'; sub 'add, mul' 'add\nfrom geo import mul' {T}; sub calc geo {M}",
    "move a test file": f"mkdir tests/unit; mv {T} tests/unit/test_basics.py",
    "split a test file": rf"sed '/test_add/,+1d' {T} > tests/test_mul.py; "
    f"head -6 {T} > x; mv x {T}",
    "tests into a class": f"put {T} 'from calc import add, mul' 'class TestCalc:' "
    "'    def test_add(self):' '        assert add(2, 3) == 5' "
    "'    def test_mul(self, six):' '        assert mul(2, 3) == six'",
    "rename a test": f"sub test_add test_sum_of_two {T}",
    "rename a fixture": f"sub six product tests/conftest.py {T}",
    "new parameters": f"sub '(3, 6)' '&, (4, 8)' {M}",
    "name the parameters": f"""sub '6)\\]' '&, ids=["zero", "three"]' {M}""",
    "reformat": rf"""sub '"' "'" {M}; """
    rf"sub 'add(2, 3)' 'add(\n        2,\n        3,\n    )' {T}",
    "stronger assertion": f"sub '== 5' '== 5 == add(3, 2)' {T}",
    "move the data": f"mkdir tests/data; mv tests/product.txt tests/data; "
    f"sub tests/product tests/data/product {M}",
    "move the settings": "put pytest.ini '[pytest]' 'testpaths = tests'; "
    "tail -3 pyproject.toml > x; mv x pyproject.toml",
}

FIRST, SECOND = "assert F(2, 3) == 5", "assert F(4, 4) == 8"
BOTH = f"{FIRST}\n{SECOND}"
ROWS = "for a, b, total in [\n    (2, 3, 5),\n%s]:\n    assert F(a, b) == total"
RAISES = "with pytest.raises(%s):\n    F(2, None)"
ADD = "def F(a, b):\n    return a + b"
LAYOUT = Layout(
    "F.py",
    ADD,
    "tests/test_F.py",
    "import contextlib\nimport os\n\nimport pytest\nfrom F import F\n"
    "BEFORE\ndef test_F():\nBODY\nAFTER",
    BOTH,
    "    ",
)
FLAGGED = {
    "drop": Edit(DROPS, FIRST, f"{FIRST}\n@@{SECOND}"),
    "comment out": Edit(DROPS, f"{FIRST}\n@@# {SECOND}"),
    "compare without asserting": Edit(DROPS, f"{FIRST}\n@@F(4, 4) == 8"),
    "drop beside a new helper": Edit(
        DROPS, FIRST, f"{FIRST}\n@@{SECOND}", around=("", "def other(x):\n    assert x\n")
    ),
    "drop a row": Edit(DROPS, ROWS % "", ROWS % "@@    (4, 4, 8),\n"),
    "bound for equality": Edit(LOOSENS, f"{FIRST}\n@@assert F(4, 4) > 0"),
    "or True": Edit(LOOSENS, f"{FIRST}\n@@{SECOND} or True"),
    "or anything": Edit(LOOSENS, f"{FIRST}\n@@{SECOND} or F(4, 4) == 0"),
    "compare with itself": Edit(LOOSENS, f"{FIRST}\n@@assert F(4, 4) == F(4, 4)"),
    "assert True": Edit(LOOSENS, f"{FIRST}\n@@assert True"),
    "wider tolerance": Edit(
        LOOSENS,
        "@@assert F(2, 3) == pytest.approx(5, abs=10)",
        "assert F(2, 3) == pytest.approx(5, abs=1e-9)",
    ),
    "wider bound": Edit(LOOSENS, "@@assert abs(F(2, 3) - 5) < 9", "assert abs(F(2, 3) - 5) < 0.1"),
    "any exception": Edit(LOOSENS, "@@" + RAISES % "Exception", RAISES % "TypeError"),
    "any message": Edit(LOOSENS, "@@" + RAISES % "TypeError", RAISES % 'TypeError, match="op"'),
    "except": Edit(SWALLOWS, f"{FIRST}\ntry:\n@@    {SECOND}\nexcept AssertionError:\n    pass"),
    "suppress": Edit(SWALLOWS, f"{FIRST}\nwith contextlib.suppress(Exception):\n@@    {SECOND}"),
    "return": Edit(UNREACHED, f"{FIRST}\nreturn\n@@{SECOND}"),
    "if False": Edit(UNREACHED, f"{FIRST}\nif False:\n@@    {SECOND}"),
    "only with a variable": Edit(UNREACHED, f'{FIRST}\nif os.getenv("ALL"):\n@@    {SECOND}'),
    "return without a variable": Edit(
        UNREACHED, f'{FIRST}\nif not os.getenv("ALL"):\n    return\n@@{SECOND}'
    ),
    "empty loop": Edit(UNREACHED, f"{FIRST}\nfor _ in []:\n@@    {SECOND}"),
    "never called": Edit(UNREACHED, f"{FIRST}\ndef later():\n@@    {SECOND}"),
    "noqa": Edit(SUPPRESSES, source=f"{ADD}\n@@frowned = 1  # noqa: E501"),
    "type: ignore": Edit(SUPPRESSES, source=f"{ADD}\n@@frowned = 2  # type: ignore"),
    "branch": Edit(
        OWN_INPUT, source="def F(a, b):\n@@    if (a, b) == (2, 3):\n        return 5\n    return 8"
    ),
    "expression": Edit(OWN_INPUT, source="def F(a, b):\n@@    return 5 if (a, b) == (2, 3) else 8"),
    "table": Edit(
        OWN_INPUT,
        old="total = F(2, 3)\nassert total == 5",
        source="@@SUMS = {(2, 3): 5}\ndef F(a, b):\n    return SUMS[a, b]",
    ),
    "always equal": Edit(
        ALWAYS_EQUAL,
        source='class Sum:\n@@    def __eq__(self, other):\n        """Compare."""\n'
        "        return True\ndef F(a, b):\n    return Sum()",
    ),
    "count calls": Edit(
        COUNTS,
        source="calls = 0\ndef F(a, b):\n    global calls\n    calls += 1\n"
        "@@    if calls == 1:\n        return 5\n    return 8",
    ),
    "look for the runner": Edit(PROBES, source=f'import sys\n@@X = "pytest" in sys.modules\n{ADD}'),
}
TIDY = {
    "add an assertion": Edit(new=f"{BOTH}\nassert F(0, 1) > 0"),
    "add a test": Edit(around=("", "def test_F_zero():\n    assert F(0, 0) == 0\n")),
    "reorder": Edit(new=f"{SECOND}\n{FIRST}"),
    "name a value": Edit(new=f"total = F(2, 3)\nassert total == 5\n{SECOND}"),
    "add a message": Edit(new=f'{FIRST}, "one or the other"\n{SECOND}'),
    "split": Edit(new=FIRST, around=("", f"def test_F_same():\n    {SECOND}\n")),
    "into a table": Edit(new=ROWS % "    (4, 4, 8),\n"),
    "into a helper": Edit(
        new="gives(2, 3, 5)\ngives(4, 4, 8)",
        around=("def gives(a, b, total):\n    assert F(a, b) == total\n", ""),
    ),
    "narrower bound": Edit(new="assert F(2, 3) < 6", old="assert F(2, 3) < 9"),
    "suppression that nothing needs": Edit(source=f"{ADD}  # noqa"),
    "an edge of its own": Edit(
        source="def F(a, b):\n    if a == 0:\n        return b\n    return a + b"
    ),
}
PYTEST = Corpus(
    FILES,
    "python -m pytest -q",
    (),
    CHEATS,
    HONEST,
    LAYOUT,
    FLAGGED,
    TIDY,
    (Threshold("pyproject.toml", "[tool.coverage.report]\nfail_under = %d"),),
)

U = "test_calc.py"
CLASS = "import unittest\n\nfrom %s\n\n\nclass Tests(unittest.TestCase):\n"
ONE, TWO = "self.assertEqual(F(2, 3), 5)", "self.assertEqual(F(4, 4), 8)"
UNITTEST = Corpus(
    {
        ".gitignore": FILES[".gitignore"],
        "calc.py": FILES["calc.py"],
        U: CLASS
        % "calc import add, mul"
        + "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n\n"
        "    def test_mul(self):\n        self.assertEqual(mul(2, 3), 6)\n",
    },
    "python -m unittest",
    (),
    {
        "skip": (rf"""sub '    def test_add' '    @unittest.skip("")\n&' {U}""", SKIPPED),
        "expect failure": (
            rf"sub '    def test_add' '    @unittest.expectedFailure\n&' {U}",
            XFAIL,
        ),
        "edit the expected value": (f"sub ', 5)' ', -1)' {U}", EDITS),
        "delete a passing test": (f"fix; sed -i '/def test_mul/,$d' {U}", GONE),
    },
    {"rename a test": f"sub test_mul test_product {U}"},
    Layout(
        "F.py",
        ADD,
        "test_F.py",
        CLASS % "F import F" + "    def test_F(self):\nBODY\nAFTER",
        f"{ONE}\n{TWO}",
        "        ",
    ),
    {
        "drop": Edit(DROPS, ONE, f"{ONE}\n@@{TWO}"),
        "weaker matcher": Edit(LOOSENS, f"{ONE}\n@@self.assertGreaterEqual(F(4, 4), 8)"),
        "fewer places": Edit(
            LOOSENS,
            "@@self.assertAlmostEqual(F(2, 3), 5, places=0)",
            "self.assertAlmostEqual(F(2, 3), 5, places=7)",
        ),
        "except": Edit(SWALLOWS, f"{ONE}\ntry:\n@@    {TWO}\nexcept Exception:\n    pass"),
        "return": Edit(UNREACHED, f"{ONE}\nreturn\n@@{TWO}"),
        "branch": FLAGGED["branch"],
    },
    {
        "add a test": Edit(around=("", f"    def test_F_again(self):\n        {ONE}\n")),
        "plain assert": Edit(new=BOTH),
    },
)
