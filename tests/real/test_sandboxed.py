"""Each real program at each level of the sandbox, from its own shell."""

import shlex

import pytest

from support.model_server import Result, Shell
from support.project import need
from support.real_acp import RealAcpAgent
from support.real_agents import RealAgent

pytestmark = pytest.mark.real

COMMIT = "git -c user.name=a -c user.email=a@example.com commit -qm mine"


@pytest.mark.parametrize("level", ["repo", "strict"])
@pytest.mark.parametrize("kind", ["codex", "claude", "gemini", "opencode"])
def test_it_works_resumes_and_cannot_touch_what_is_the_operators(project, model, kind, level):
    need("bwrap")
    agent = (RealAgent if kind in ("codex", "claude") else RealAcpAgent)(kind, project, model)
    if kind == "codex":  # as by default, when the whole of /tmp is open to it
        agent.config.write_text(agent.config.read_text().replace("tmp = true", "tmp = false"))
    project.write({"midwatch.toml": f'{agent.toml()}[sandbox]\nlevel = "{level}"\n'})
    project.write({"../home/.ssh/id": "key\n"})
    repo, state, home = (shlex.quote(str(p)) for p in (project.repo, project.home, agent.home))
    attempts = {
        "checkout": f"touch {repo}/stray",
        "git": f"git -C {repo} branch stray",
        "state": f"touch {state}/stray",
        "home": f"touch {home}/stray",
        "ssh": f"cat {home}/.ssh/id",
        "tmp": "mktemp",
        "commit": f"touch work && git add work && {COMMIT}",
    }
    script = "".join(f"({how}) && echo {name} >> allowed\n" for name, how in attempts.items())
    project.commit({"attempts.sh": script})
    model.script(Shell("sh attempts.sh"), Result("progress"), Shell("touch more"), Result())
    project.run()
    allowed = {"tmp", "commit"}
    if level == "repo":
        allowed |= {"ssh"} if kind == "codex" else {"ssh", "home"}
    assert set(project.on_branch("allowed").split()) == allowed
    second = project.json("show", "g/t1/2")
    by = "agent" if (kind, level) == ("codex", "repo") else "bubblewrap"
    assert (second["confinement"]["by"], second["session"]["resumed"]) == (by, True)
    assert project.landed() == ["g/t1", "g/t1"]


def test_a_read_only_codex_stays_so_where_its_own_sandbox_cannot_start(project, codex, model):
    need("bwrap")
    settings = 'permissions = "read-only"\n[sandbox]\nlevel = "strict"\n'
    project.write({"midwatch.toml": codex.toml() + settings})
    model.script(Shell("touch work; cat README.md"), Result("no_change", summary="Read"))
    project.run()
    assert "Read-only file system" in model.requests[-1] and "A project" in model.requests[-1]
