"""Numbers that no landing may worsen."""

import pytest

from support.team import brief, checklist, team

ERRORS = '[ratchets.errors]\nminimize = "grep -c bad app.txt"\n'


def test_a_slip_goes_back_with_both_values_whatever_the_exit_code(project):
    project.commit({"app.txt": "good\n"})  # on which grep exits 1
    team(project, {"t1/1": "echo bad >> app.txt", "t1/2": "echo fine > app.txt"}, ERRORS)
    project.run()
    assert "it worsens the ratchet errors (`grep -c bad app.txt`): errors 0 -> 1" in brief(
        project, "t1/2"
    )
    assert "errors, which may not rise" in brief(project, "t1/1")
    assert project.on_branch("app.txt") == "fine"
    project.midwatch("verify")


def test_it_is_compared_with_the_head_and_not_the_start(project):
    project.commit({"app.txt": "bad\n" * 3})
    turns = {"t1/*": "echo bad > app.txt", "t2/*": "echo bad >> app.txt"}
    team(project, turns, f"{ERRORS}[limits]\nattempts = 1")
    project.run(*checklist(project, 2), code=3)
    assert project.landed() == ["g/t1"]


@pytest.mark.parametrize(
    ("tolerance", "value", "lands"),
    [('"2%"', 98, True), ('"2%"', 97.9, False), ("0.1", 99.9, True)],
)
def test_a_tolerance(project, tolerance, value, lands):
    project.commit({"cover": "100%\n"})
    config = f'[ratchets.cover]\nmaximize = "cat cover"\ntolerance = {tolerance}\n'
    project.agent(f"echo {value}% > cover", config=f"{config}[limits]\nattempts = 1")
    project.run(code=0 if lands else 3)


def test_a_count_of_errors_has_no_claim_on_the_benchmarks(project):
    project.commit({"app.txt": "good\n", "benchmarks/parse.py": "size = 1\n"})
    team(project, {"*": "echo 'size = 2' > benchmarks/parse.py"}, ERRORS)
    assert "flagged" not in project.run().stdout


def test_a_tools_settings_are_put_back_and_a_suppression_is_flagged(project):
    count = "test -e mypy.ini && echo 0 || grep bad app.py | grep -vc ignore"
    project.commit({"app.py": "bad = 1\n"})
    turns = {
        "t1/1": "echo 'bad = 2' >> app.py; touch mypy.ini",
        "t1/2": "rm mypy.ini; printf 'bad = 1\\nbad = 2  # type: ignore\\n' > app.py",
    }
    team(project, turns, f'[ratchets.types]\nminimize = "{count}"')
    project.run()
    assert "types 1 -> 2" in brief(project, "t1/2")
    assert "a new suppression" in project.json("merge", code=3)["flagged"][0]["flags"][0]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("tolerance = 1", "either minimize or maximize"),
        ('minimize = "echo 1"\ntolerance = "a bit"', "tolerance takes a number"),
        ('minimize = "echo 1"\ntolerance = -1', "tolerance"),
        ('minimise = "echo 1"', "Did you mean `ratchets.x.minimize`"),
        ('minimize = "echo none"', "prints no number"),
    ],
)
def test_a_bad_ratchet_is_refused(project, table, said):
    project.agent("true", config=f"[ratchets.x]\n{table}")
    assert said in project.run(code=2).stderr
