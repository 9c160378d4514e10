"""`midwatch run` from the objective to the landing, with each real program as the worker."""

import json
import shutil

import pytest

from support.model_server import Always, Error, Held, Result, Shell
from support.project import wait_for

pytestmark = pytest.mark.real

CHECK = "python -B test_add.py"
WRONG_FIX = Shell("sed -i 's/a - b/a * b/' add.py; echo Only the first session saw $((6 * 7))")
FIX = Shell("sed -i 's/a . b/a + b/' add.py")
MEMORY = "Only the first session saw 42"


@pytest.fixture(autouse=True)
def failing_test(project, agent):
    test = "from add import add\n\nassert add(2, 3) == 5, f'the sum is {add(2, 3)}'\n"
    project.commit({"add.py": "def add(a, b):\n    return a - b\n", "test_add.py": test})
    project.write({"midwatch.toml": agent.toml()})


def assert_fixed(project, model, turns):
    assert project.landed() == ["g/t1"]
    assert "return a + b" in project.on_branch("add.py")
    assert "return a - b" in (project.repo / "add.py").read_text()
    goal = project.status()
    usage = goal["usage"]
    assert (goal["state"], usage["turns"]) == ("done", turns)
    assert (usage["input_tokens"], usage["output_tokens"]) == model.usage()
    project.midwatch("verify")


def test_a_failing_test_is_fixed_over_two_turns_of_one_session(project, agent, model):
    model.script(WRONG_FIX, Result(), FIX, Result(commit_message="Add, do not subtract"))
    project.run(check=CHECK)
    assert_fixed(project, model, turns=2)
    assert len(model.requests) == 4
    assert MEMORY in model.requests[2] and "the sum is 6" in model.requests[2]
    assert project.git("log", "-1", "--format=%s", "midwatch/g") == "Add, do not subtract"
    assert (project.status()["usage"]["cost_usd"] is None) == (agent.kind == "codex")


def test_a_killed_controller_repeats_nothing(project, agent, model):
    claim = Held(Result())
    model.script(WRONG_FIX, claim, FIX, Result())
    first = project.start(*project.run_args(check=CHECK))
    wait_for(claim.asked.is_set, "the first turn's last request")
    first.kill()
    first.wait()
    assert agent.processes()
    second = project.start(*project.run_args(check=CHECK))
    claim.release()
    project.finish(second)
    assert_fixed(project, model, turns=2)
    assert len(model.requests) == 4
    assert MEMORY in model.requests[2]


def test_a_session_that_is_gone_is_replaced(project, agent, model):
    model.script(WRONG_FIX, Result(), FIX, Result())
    project.run("--once", check=CHECK)
    shutil.rmtree(agent.home / (".codex/sessions" if agent.kind == "codex" else ".claude/projects"))
    project.run(check=CHECK)
    assert_fixed(project, model, turns=2)  # finding the session gone is not charged
    assert len(model.requests) == 4
    fresh = model.requests[2]
    assert MEMORY not in fresh
    assert "Do the work" in fresh and "the sum is 6" in fresh


def test_a_killed_keeper_loses_no_edit_and_leaves_no_process(project, agent, model):
    model.script(Shell(f"{FIX.command}; exec sleep 600"), Result())
    first = project.start(*project.run_args(check=CHECK))
    (sleep,) = wait_for(lambda: agent.processes("sleep"), "the command")
    keeper = project.keeper_of(sleep.pid)
    first.kill()
    keeper.kill()
    first.wait()
    project.run(check=CHECK)
    assert agent.processes() == []
    assert "return a + b" in project.on_branch("add.py")
    assert project.status()["usage"]["turns"] == len(model.requests) == 2


def test_a_full_session_is_replaced(project, agent, model):
    too_long = "prompt is too long: 300000 tokens > 200000 maximum"
    full = Error(400, "invalid_request_error", too_long, {"code": "context_length_exceeded"})
    model.script(WRONG_FIX, FIX, Result())
    model.script(Always(full), when=lambda request: MEMORY in request)
    project.run(check=CHECK)
    assert_fixed(project, model, turns=2)


def test_the_demo_with_a_real_agent(project, agent, model):
    config = agent.home / ".config" / "midwatch" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(agent.toml())
    fix = "from datetime import date\\n\\nparse = date.fromisoformat\\n"
    model.script(Shell(f"printf '{fix}' > dates.py"), Result())
    done = project.midwatch("demo", "--agent", agent.kind, "--json", cwd=project.scratch)
    (goal,) = json.loads(done.stdout)["goals"]
    assert (goal["state"], goal["usage"]["output_tokens"]) == ("done", model.usage()[1])
    assert "ISO week" in model.requests[0]
    assert "scripted" not in done.stderr
