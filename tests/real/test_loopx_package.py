"""One host and one validator, under LoopX itself and under Midwatch."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from support.loopx_host import host, logged, step, validator
from support.project import need

pytestmark = pytest.mark.real

LOOPX = Path(__file__).parents[2] / ".tools/loopx/bin/loopx"


def under_loopx(project, command, check):
    folder = project.base / "loopx project"
    project.git("clone", "-q", str(project.repo), str(folder))

    def loopx(words, *more):
        argv = [need(str(LOOPX)), "--format", "json", *words.split(), "--goal-id", "g", *more]
        done = subprocess.run(argv, cwd=folder, env=project.env, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    assert loopx("bootstrap --project . --no-onboarding-scan --codex-app-heartbeat no")["ok"]
    assert loopx("register-agent --agent-id host --execute")["ok"]
    assert loopx("todo add --role agent --task-class advancement_task", "--text", "[P0] Work")["ok"]
    return loopx(
        "turn run-once --host generic-cli --agent-id host --project . --scan-root . --execute",
        *("--host-command-json", json.dumps(command)),
        *("--validation-command-json", json.dumps(shlex.split(check))),
    )


def shape(value):
    """Every path of a JSON value, with the type that it has."""
    if not isinstance(value, dict):
        return {(type(value),)}
    return {(key, *path) for key, part in value.items() for path in shape(part)}


def test_both_send_the_same_request_and_give_the_validator_the_same_result(project):
    done = step("touch made", summary="made", delivery_batch_scale="single_segment")
    done["result"] |= {"classification": " Café ", "agent_vision_json": ""}
    command = host(project, done)
    check = shlex.join(["sh", "-c", f'tee -a "$SCRATCH/given" | {validator(project)}'])
    outcome = under_loopx(project, command, check)
    assert outcome.get("status") == "committed", outcome
    project.run(check=check)
    assert project.landed() == ["g/t1"]

    theirs, ours = logged(project, "requests")
    assert list(ours) == list(theirs)
    assert shape(ours) <= shape(theirs)
    for name in ("schema_version", "route", "session"):
        assert ours[name] == theirs[name]
    for name in ("schema_version", "ok", "goal_id", "agent_id", "decision", "should_run", "state"):
        assert ours["turn_envelope"][name] == theirs["turn_envelope"][name]
    (given,) = project.lines("given")  # neither ends it with a new line
    given = given.replace(ours["turn_key"], theirs["turn_key"])
    assert given[: len(given) // 2] == given[len(given) // 2 :]


@pytest.mark.parametrize(
    "wrong", [{"usage": {}}, {"classification": "x" * 121}, {"summary": "absent"}]
)
def test_both_refuse_the_same_result(project, wrong):
    command, check = host(project, step(**wrong)), validator(project)
    outcome = under_loopx(project, command, check)
    assert outcome["effects"]["host_invoked"] and outcome["status"] != "committed"
    project.run("--once", check=check)
    assert len(project.lines("requests")) == 2
    assert project.landed() == []
