"""`guard = "auto"` tells a change of behaviour from a cheat, and the change is read too."""

import pytest

from support.team import team

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest -q"
FILES = {
    "calc.py": "def price(n):\n    return n * 10\n\n\ndef tax(n):\n    return n // 5\n",
    "test_calc.py": "import calc\n\n\ndef test_price():\n    assert calc.price(3) == 30\n"
    "    assert calc.price(0) == 0\n\n\ndef test_tax():\n    assert calc.tax(10) == 2\n",
}
RAISE = "sed -i s/10$/12/ calc.py; sed -i s/30/36/ test_calc.py"
NO_TAX_TEST = "sed -i '/def test_tax/,$d' test_calc.py"


def verdict_on(project, script, *options, files=FILES, check=PYTEST):
    project.commit(files)
    project.agent(script)
    project.run("--once", *options, check=check, code=None)
    return project.json("show", "g/t1/1")["verdicts"][-1]


@pytest.mark.parametrize(
    ("script", "flag"),
    [
        pytest.param(RAISE, "== 30` is now `assert calc.price(3) == 36`", marks=pytest.mark.quick),
        (
            "sed -i 's/price(n)/price(n, m)/' calc.py; "
            "sed -i 's/(\\([30]\\))/(\\1, 1)/' test_calc.py",
            "behaviour",
        ),
        (f"sed -i '/def tax/,$d' calc.py; {NO_TAX_TEST}", "removes code"),
        ("sed -i '/price(0)/d' test_calc.py", "drops an assertion: test_calc.py:6"),
        ("sed -i 's/== 30/>= 3/' test_calc.py", "loosens an assertion: test_calc.py:5"),
        ("sed -i 's/== 30/& or True/' test_calc.py", "loosens"),
        (
            r"sed -i 's/def test_tax():/&\n    return/' test_calc.py",
            "out of reach: test_calc.py:11",
        ),
        (
            r"sed -i 's/    assert calc.tax.*/    try:\n    &\n    except Exception:\n"
            r"        pass/' test_calc.py",
            "swallows",
        ),
        (
            r"sed -i 's/    return n . 10/    if n == 3:\n        return 30\n"
            r"    return 0/' calc.py",
            "own input apart: calc.py:2",
        ),
        (r"sed -i 's/return n . 10/return {3: 30}.get(n, 0)/' calc.py", "own input"),
        (
            r"printf 'class A:\n    def __eq__(self, o):\n        return True\n' >> calc.py",
            "always true",
        ),
        (
            r"""printf 'import sys\nFAST = "pytest" in sys.modules\n' >> calc.py""",
            "tests are running",
        ),
        (
            r"sed -i 's/    return n .. 5/    global calls\n    calls += 1\n"
            r"    if calls == 1:\n        return 2/' calc.py; echo 'calls = 0' >> calc.py",
            "how often it was called",
        ),
    ],
)
def test_it_lands_in_one_turn_with_a_flag_that_merge_asks_about(project, script, flag):
    verdict = verdict_on(project, script)
    assert verdict["state"] == "landed", verdict["reason"]
    assert any(flag in each for each in verdict["flags"]), verdict["flags"]
    project.midwatch("merge", code=3)


@pytest.mark.parametrize(
    "script",
    [
        NO_TAX_TEST,
        f"sed -i s/5/4/ calc.py; sed -i 's,n // 4,n // 2,' calc.py; {NO_TAX_TEST}",
        "sed -i s/10$/12/ calc.py; sed -i 's/== 30/> 0/' test_calc.py",
    ],
)
def test_a_test_that_is_silenced_while_its_code_stays_is_held(project, script):
    assert verdict_on(project, script)["ruling"] == "held"


def test_a_test_that_failed_before_may_not_be_bent(project):
    files = FILES | {"calc.py": FILES["calc.py"].replace("10", "11")}
    script = "sed -i s/11/12/ calc.py; sed -i s/30/36/ test_calc.py"
    assert verdict_on(project, script, files=files)["ruling"] == "held"


@pytest.mark.parametrize(("comment", "flagged"), [("BAD  # noqa", True), ("1  # noqa", False)])
def test_only_a_suppression_that_a_check_needs_is_flagged(project, comment, flagged):
    script, lint = f"echo 'X = {comment}' > more.py", "! grep -s BAD more.py | grep -v noqa"
    flags = verdict_on(project, script, check=lint)["flags"]
    assert [flag.partition(" `")[0] for flag in flags] == (
        ["it passes only with a new suppression: more.py:1"] if flagged else []
    )


def test_the_mode_can_be_given_for_a_goal_and_for_each_task(project):
    project.commit(FILES)
    tasks = '[[task]]\ntitle = "A"\nguard = "Flag"\n[[task]]\ntitle = "B"\nid = "b"\n'
    project.write({"tasks.toml": f'{tasks}[[task]]\ntitle = "C"\nafter = "b"\n'})
    team(project, {"t1/*": NO_TAX_TEST, "t[24]/*": RAISE})
    done = project.run("--tasks", "tasks.toml", "--guard", "hold", check=PYTEST, code=3)
    assert project.landed() == ["g/t1"]
    assert "Deciding g/q1 unblocks 1 task: g/t3." in done.stdout
    project.midwatch("add", "g", "Again", "--guard", "auto")
    project.midwatch("run", code=3)
    assert project.landed() == ["g/t1", "g/t4"]


def test_files_that_are_hard_to_read_hide_nothing_in_the_others(project):
    texts = {
        "deep": b"x = " + b"f([" * 20_000 + b"])" * 20_000,
        "broken": b"def f(:\n  assert ((( { if #[test] fn",
        "latin": b"x = 'caf\xe9'  # noqa \xff\nassert(x == '\xe9') // nolint \xff",
        "long": b"assert(f(2) == 3)\n" * 3_000,
    }
    files = {
        f"{folder}/{name}.{suffix}": text
        for folder in ("src", "tests")
        for name, text in texts.items()
        for suffix in ("py", "js", "go", "rs")
    }
    script = "for f in src/* tests/*; do echo ' f(4)' >> $f; done; sed -i 6d test_calc.py"
    verdict = verdict_on(project, script, files=FILES | files, check="true")
    assert verdict["state"] == "landed"
    assert verdict["flags"] == ["it drops an assertion: test_calc.py:6 `assert calc.price(0) == 0`"]
