"""Conflict markers, scope and credentials; and what is kept from the operator's screen."""

import json

import pytest

from midwatch.core.secrets import MASK, Masker
from midwatch.core.verdicts import CommandRun, Status
from midwatch.core.verdicts import TestOutcome as Outcome
from midwatch.gates.credentials import exposed
from midwatch.git.trees import Lines

TOKEN = "gh" + "p_" + "a1B2" * 9
VALUE = "swordfish-" + "4711"


def test_conflict_markers_are_sent_back(project, verdict):
    project.agent(
        r"printf '%s a\n=======\n%s b\n' '<<<<<<<' '>>>>>>>' > notes",
        r"printf 'Title\n=======\n' > notes",
    )
    project.run()
    assert verdict()["ruling"] == "conflict"
    assert "conflict markers to notes" in project.brief(2)
    assert project.landed() == ["g/t1"]


def test_a_change_outside_the_scope_is_held(project, verdict):
    project.agent("touch one", "mkdir docs; mv README.md docs", "cp docs/README.md .")
    project.run()
    project.midwatch("add", "g", "Write docs", "--scope", "docs/")
    project.midwatch("run")
    assert verdict("g/t2/1")["findings"] == ["it changes README.md, outside its scope (docs/)"]
    assert project.landed() == ["g/t1", "g/t2"]


@pytest.mark.parametrize("secret", [TOKEN, VALUE], ids=["by shape", "by value"])
def test_a_credential_is_held_and_shown_nowhere(project, verdict, secret):
    project.env["SERVICE_TOKEN"] = VALUE
    (project.scratch / "secret").write_text(f"password {secret} end\n")
    say = r"""result "{\"outcome\": \"done\", \"summary\": \"$(cat conf)\"}" """
    project.agent(f'cp "$SCRATCH/secret" conf; cat conf; cat conf >&2; {say}')
    ran = project.run(check="test ! -e conf || cat conf", code=3)
    assert verdict()["findings"] == ["it adds what looks like a credential to conf"]
    shown = [project.brief(2), json.dumps(project.json("show", "g/t1/1"))]
    shown += [project.midwatch(*c).stdout for c in (("logs", "g/t1/1"), ("show", "g/q1"))]
    for text in shown:
        assert f"password {MASK} end" in text
    assert not any(secret in text for text in [*shown, ran.stdout, ran.stderr])


def test_a_credential_that_only_moves_is_not_added():
    added = Lines("b", f"\n{TOKEN}", "")
    assert exposed([Lines("a", "", f"\n{TOKEN}"), added], []) == []
    assert exposed([Lines("a", "", "\nx"), added], []) == ["b"]


def test_ordinary_words_are_not_masked():
    variables = {"DB_PASSWORD": "password", "KEY_FILE": "id_key.pem", "API_KEY": "true"}
    text = "The password is true, the token is in id_key.pem: task-management-for-everyone-today"
    assert Masker(variables.items()).text(text) == text


def test_a_tests_id_is_masked():
    run = CommandRun("", Status.PASSED, "", tests={f"a::b[{TOKEN}]": Outcome.PASSED})
    assert Masker([]).record(run).tests == {f"a::b[{MASK}]": Outcome.PASSED}


def test_no_control_sequence_reaches_the_terminal(project):
    noise = r"printf 'a\033[2J\033]0;title\007b\r\302\233c\n'"
    say = r"""result '{"outcome": "done", "summary": "x\u001b[2Jy"}'"""
    project.commit({"check.sh": "test ! -e noise\n"})
    project.agent(f"{noise} | tee noise; echo 'cat noise' > check.sh; {say}")
    shown = project.run("--guard", "hold", check="sh check.sh", code=3).stdout
    for command in ("logs g/t1/1", "show g/t1/1", "show g/q1", "status", "diff g/t1"):
        shown += project.midwatch(*command.split()).stdout
    assert "abc" in shown
    assert not set(shown) & set("\x1b\x07\x9b")
