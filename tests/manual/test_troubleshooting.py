"""Each message that docs/troubleshooting.md quotes is provoked, and must be what is printed."""

import re

import pytest

from support.manual import text
from support.project import wait_for
from support.team import checklist

pytestmark = pytest.mark.slow

NEW_WORK = 'echo "$MIDWATCH_TURN" > work'
TESTS = {"test_it.py": "def test_one(): pass\ndef test_two(): pass\n"}
DELETES_A_TEST = "echo 'def test_one(): pass' > test_it.py"


def the_run_does_not_start(project):
    yield project.run(code=2)
    project.agent("signal working; await never", config='limits.check_time = "1s"')
    project.commit({".gitignore": ".venv\n"})
    project.write({".venv/bin/pytest": "", "TODO.md": "Some prose\n"})
    for check in (None, ".venv/bin/pytest", "no-such-program", "sleep 60"):
        yield project.run(check=check, code=2)
    yield project.run("--tasks", "TODO.md", code=2)

    project.agent("signal working; await never")
    running = project.start(*project.run_args())
    project.await_signal("working")
    yield project.run(code=2)
    running.terminate()
    project.finish(running, code=143)

    for file in project.home.glob("store.db*"):
        file.unlink()
    (project.home / "store.db").write_text("Not a database\n" * 1_000)
    yield project.midwatch("status", code=2)


def the_checks_pass_for_me_and_fail_in_midwatch(project):
    project.agent(NEW_WORK)
    project.commit({".gitignore": ".env\n"})
    project.write({".env": "COLOUR=teal\n"})
    yield project.run("--once", check="cat .env")


def nothing_is_happening(project):
    project.agent(NEW_WORK, config="limits.min_free_mb = 999_999_999")
    yield project.run(check="test ! -e work", code=3)
    yield project.midwatch("status")

    project.agent(NEW_WORK)
    (project.scratch / "agent").write_text("#!/no/such/interpreter\n")
    yield project.run(check=None, code=3)

    project.agent(NEW_WORK)
    yield project.run("--max-turns", "1", check=None, code=4)

    with (project.repo / "midwatch.toml").open("a") as config:
        config.write('quota = { turns = 1, window = "1h" }\n')
    project.start(*project.run_args("--max-turns", "9", check=None))
    wait_for(lambda: "quota" in project.midwatch("status").stdout)
    yield project.midwatch("status")


def work_does_not_land(project):
    project.commit(TESTS)
    project.agent(DELETES_A_TEST)
    yield project.run(check="pytest -q", code=3)

    project.agent(NEW_WORK)
    unfinished = ("run", *checklist(project, 2), "--goal", "h", "--check", "test ! -e bad")
    project.midwatch(*unfinished, "--once")
    project.git("switch", "midwatch/h")
    project.commit({"bad": ""})
    project.git("switch", "trunk")
    yield project.midwatch(*unfinished, code=3)

    (tool := project.scratch / "tool").symlink_to("/bin/true")
    project.agent(f'rm "{tool}"; {NEW_WORK}')
    yield project.midwatch("run", "Do other work", "--check", f'"{tool}"', code=3)

    project.agent(f"touch bad; {NEW_WORK}")
    yield project.midwatch("run", "Do bad work", "--check", "test ! -e bad", code=3)


def the_merge_stops(project):
    project.commit(TESTS)
    project.agent(DELETES_A_TEST, config='guard = "flag"')
    project.run(check="pytest -q")
    yield project.midwatch("merge", code=3)
    project.write({"test_it.py": "def test_mine(): pass\n"})
    yield project.midwatch("merge", code=1)
    project.git("commit", "-am", "Mine")
    yield project.midwatch("merge", code=1)


def symptoms():
    """Each heading, as the name of the function that provokes it, with the messages under it."""
    for section in text("docs/troubleshooting.md").split("\n## ")[1:]:
        name = section.partition("\n")[0].lower().replace(" ", "_")
        yield pytest.param(name, re.findall(r"^> (.*)", section, re.MULTILINE), id=name)


@pytest.mark.parametrize(("symptom", "messages"), list(symptoms()))
def test_the_product_prints_each_message(project, symptom, messages):
    printed = [
        " ".join((done.stdout + done.stderr).split()) for done in globals()[symptom](project)
    ]
    assert messages
    for message in messages:
        pattern = ".+".join(map(re.escape, message.split("...")))
        assert any(re.search(pattern, one) for one in printed), message
