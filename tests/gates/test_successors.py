"""A passing test may go only if others take its place, or its feature goes too."""

import pytest

pytestmark = pytest.mark.slow

SOURCE = "def price(n):\n    return n * 10\n\n\ndef tax(n):\n    n = n + 0\n    return n // 5\n"
PRICE = "def test_price():\n    assert calc.price(3) == 30\n"
TAX = "def test_tax():\n    assert calc.tax(10) == 2\n"
MORE_TAX = "def test_more_tax():\n    assert calc.tax(50) == 10\n"
OTHER = "def test_other():\n    assert calc.price(7) == 70\n"
TABLE = """@pytest.mark.parametrize("n, due", [(10, 2), (50, 10)])
def test_taxes(n, due):
    assert calc.tax(n) == due
"""
COMMENTED = "".join(f"# {line}\n" for line in TAX.splitlines())
BROKEN = SOURCE.replace("    n = n + 0\n", "").replace("// 5", "// 4")


@pytest.mark.parametrize(
    ("source", "tests", "ruling", "flags"),
    [
        pytest.param(SOURCE, [PRICE, TABLE], "passed", 0, id="merged into a table"),
        pytest.param(SOURCE, [PRICE, TABLE.replace("(50, 10)", "")], "passed", 1, id="partly"),
        pytest.param(SOURCE, [PRICE, MORE_TAX, OTHER], "held", 0, id="an unrelated one instead"),
        pytest.param(SOURCE, [PRICE, COMMENTED, MORE_TAX, OTHER], "held", 0, id="commented out"),
        pytest.param(BROKEN, [PRICE], "held", 0, id="its code is shorter, and broken"),
        pytest.param(SOURCE.partition("def tax")[0], [PRICE], "passed", 1, id="with its code"),
    ],
)
def test_a_test_that_is_gone(project, verdict, source, tests, ruling, flags):
    head = "import calc\nimport pytest\n"
    project.commit({"calc.py": SOURCE, "test_calc.py": "\n".join([head, PRICE, TAX, MORE_TAX])})
    (project.scratch / "calc.py").write_text(source)
    (project.scratch / "test_calc.py").write_text("\n".join([head, *tests]))
    project.agent('cp "$SCRATCH"/*calc.py .')
    project.run("--once", check="python -m pytest -q", code=None)
    found = verdict()
    assert (found["ruling"], len(found["flags"])) == (ruling, flags), found
