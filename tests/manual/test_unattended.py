"""The recipes of docs/unattended.md, taken from the page and run."""

import configparser
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from support.project import need, wait_for
from support.team import OWN_FILE, checklist

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs/unattended.md").read_text()


def block(language):
    [found] = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    return found


@pytest.fixture
def home(project):
    """Laid out as the page supposes."""
    home = Path(project.env["HOME"])
    (home / "project").symlink_to(project.repo)
    (home / ".local").mkdir()
    (home / ".local/bin").symlink_to(project.env["PATH"])
    return home


def start(project, command, cwd, **env):
    env = project.env | {"PATH": "/usr/bin:/bin"} | env
    return subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL)


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    (unit := tmp_path / "midwatch.service").write_text(block("ini"))
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [need("systemd-analyze"), "--user", "verify", unit]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, "midwatch.service" in done.stderr) == (0, False), done.stderr


def test_the_unit_resumes_and_is_restarted_only_where_that_helps(project, home):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(block("ini").replace("%h", str(home)))
    unit = parser["Service"]
    success = [0, *map(int, unit["SuccessExitStatus"].split())]

    def service():
        command, path = shlex.split(unit["ExecStart"]), unit["Environment"].removeprefix("PATH=")
        return start(project, command, unit["WorkingDirectory"], PATH=path)

    project.agent(OWN_FILE, "signal one; await never", f"signal two; await go; {OWN_FILE}")
    assert service().wait() == int(unit["RestartPreventExitStatus"])
    project.run(*checklist(project, 3), "--once", "--max-turns", "3")
    running = service()
    project.await_signal("one")
    running.terminate()
    assert running.wait() in success
    running = service()
    project.await_signal("two")
    running.kill()
    assert running.wait() == -signal.SIGKILL
    project.signal("go")
    assert service().wait() in success
    assert (project.landed(), project.status()["limit_reached"]) == (["g/t1", "g/t2"], "turns")
    project.midwatch("cancel", "g")
    assert service().wait() == 0
    project.midwatch("run", "--goal", "g", code=1)


def test_the_cron_line_takes_a_turn_at_a_time_and_may_overlap(project, home):
    def cron():
        return start(project, ["/bin/sh", "-c", block("crontab").split(maxsplit=5)[5]], home)

    project.agent(OWN_FILE, f"signal working; await go; {OWN_FILE}")
    project.run(*checklist(project, 3), "--once")
    first = cron()
    project.await_signal("working")
    assert cron().wait() == 2
    project.signal("go")
    assert (first.wait(), len(project.landed())) == (0, 2)
    assert [cron().wait(), cron().wait(), len(project.launches)] == [0, 0, 3]
    assert "g is done" in (home / "midwatch.log").read_text()


def test_bare_run_does_not_call_a_goal_done_that_it_left_to_another(project):
    project.agent("signal working; await never", 'echo 1 >> "work.txt"')
    project.start(*project.run_args())
    project.await_signal("working")
    project.midwatch("run", *checklist(project, 2), "--goal", "h", "--no-check", "--once")
    assert "left to another controller: g" in project.midwatch("run", code=2).stderr
    assert project.landed("h") == ["h/t1", "h/t2"]


def test_the_ci_job_goes_on_in_a_fresh_clone_from_its_cache(project, home):
    steps = yaml.safe_load(block("yaml"))["jobs"]["night"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "run" in step}
    project.env |= {"MIDWATCH_HOME": str(home / "midwatch"), "NOTIFY_URL": ""}
    project.env["GITHUB_ENV"] = str(project.scratch / "variables")
    asks = """result '{"outcome": "question", "question": {"text": "Which?"}}'"""
    project.agent(
        "echo 1 > one", f"echo 2 > two; {asks}", "echo 3 > three", config='check = "true"'
    )
    project.commit({"TODO.md": "- [ ] One\n- [ ] Two\n"})
    project.git("add", "midwatch.toml")
    project.git("commit", "-m", "Configure")
    project.git("clone", "--bare", ".", origin := project.base / "origin")
    for before_run in ("true", "midwatch answer q1 teal"):
        wait_for(lambda: not project.processes())
        shutil.rmtree(project.repo)
        project.git("clone", origin, project.repo, cwd=home)
        for script in (scripts["Prepare"], before_run, scripts["Run"], scripts["Pack"]):
            subprocess.run(["bash", "-ec", script], cwd=project.repo, env=project.env, check=True)
    assert project.landed("todo") == ["todo/t1", "todo/t2"]
    assert project.git("show", "midwatch/todo:two", cwd=origin) == "2"
    project.midwatch("verify")
