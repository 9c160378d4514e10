"""While a goal uses a forge, the forge's tokens stay with the controller."""

import pytest

from support.project import wait_for
from support.tokens import TOKENS, assert_nowhere, seen, with_remote

pytestmark = pytest.mark.slow

LOOK = 'env | tee -a "$SCRATCH/{}"'


def looking(project, script="touch work", config=""):
    setup = f"setup = '{LOOK.format('setup')}'"
    project.agent(f"{LOOK.format('turn')}; {script}", config=f"{setup}\n{config}")
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\n{LOOK.format('hook')}\n"})
    (project.repo / ".git/hooks/pre-commit").chmod(0o755)
    return {"check": LOOK.format("check"), "env": TOKENS}


def all_seen(project):
    return [seen(project, who) for who in ("turn", "setup", "check", "hook")]


@pytest.mark.parametrize("flags", [[], ["--pr"]])
def test_only_a_goal_without_a_forge_passes_them_on(project, flags):
    with_remote(project)
    project.run(*flags, **looking(project))
    assert all_seen(project) == [{} if flags else TOKENS] * 4
    assert_nowhere(project)


def test_they_are_masked_in_what_is_given_and_what_is_said(project):
    with_remote(project)
    token = TOKENS["GITEA_TOKEN"]
    (project.scratch / "found").write_text(token)
    project.write({"tasks.md": f"- [ ] Use {token}\n  It is {TOKENS['GH_TOKEN']}.\n"})
    options = looking(project, 'cat "$SCRATCH/found"; echo more >> work')
    for _ in range(2):
        project.midwatch(
            *("run", f"Try {token}", "--tasks", "tasks.md", "--goal", "g", "--pr"),
            *("--check", 'cat "$SCRATCH/found"'),
            env=options["env"],
        )
    assert project.landed() == ["g/t1"]
    assert "Use [masked]" in project.brief(1)
    assert token not in project.brief(1) + project.git("log", "midwatch/g")
    assert_nowhere(project)


def test_an_agents_own_env_may_name_one(project):
    with_remote(project)
    options = looking(project)
    with (project.repo / "midwatch.toml").open("a") as config:
        config.write('env = { GH_TOKEN = "the-agents-own-1" }\n')
    project.run("--pr", **options)
    assert all_seen(project) == [{"GH_TOKEN": "the-agents-own-1"}, {}, {}, {}]


def test_an_agent_that_is_only_asked_for_its_version_and_login_gets_none(project):
    with_remote(project)
    program = project.scratch / "codex"
    program.write_text('#!/bin/sh\nenv >> "$SCRATCH/probe"\n')
    program.chmod(0o755)
    project.write({"midwatch.toml": f'[agents.mine]\nkind = "codex"\ncommand = ["{program}"]\n'})
    project.run("--pr", "--dry-run", env=TOKENS)
    assert seen(project, "probe") == {}


@pytest.mark.real
@pytest.mark.parametrize("flag", ["--follow", "--pr-each"])
def test_a_goal_that_remembers_its_forge_keeps_them_when_resumed(project, gitea, flag):
    gitea.host(project)
    options = looking(project)
    options["env"] = TOKENS | {"GITEA_TOKEN": project.env["GITEA_TOKEN"]}
    crash = {"MIDWATCH_CRASH_AT": "after:create_goal"}
    project.run(flag, check=options["check"], env=options["env"] | crash, code=-9)
    run = project.start("run", env=options["env"])
    wait_for(lambda: any(goal["pull_request"] for goal in project.json("status")["goals"]))
    run.terminate()
    project.finish(run, None)
    assert all_seen(project) == [{}] * 4
    assert_nowhere(project, options["env"])
