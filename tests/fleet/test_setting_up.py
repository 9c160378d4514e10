"""Temporal's settings, and what is said when a part of a fleet is missing or wrong."""

import socket

import pytest

from support.project import wait_for
from support.team import OWN_FILE, checklist


def says(process, text):
    def said():
        assert process.poll() is None, [log.read_text() for log in process.logs]
        return text in " ".join("".join(log.read_text() for log in process.logs).split())

    wait_for(said, repr(text))


def patched(project, code):
    """An environment in which Python runs this first."""
    (folder := project.base / "patch").mkdir()
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def closed():
    """An address that is ours, and at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_without_a_fleet_temporal_is_never_imported(project):
    project.agent("touch work", config='check = "true"')
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    for args in (project.run_args(), ["status"], ["show", "g/t1/1"], ["doctor"], ["--help"]):
        imported = project.midwatch(*args, env=env).stderr
        assert "midwatch.cli" in imported
        assert "temporalio" not in imported and "midwatch.fleet" not in imported


def test_without_the_extra_each_command_says_what_to_install(project, closed):
    project.agent("touch work", config=f'[fleet]\ntemporal = "{closed}"')
    env = patched(project, "import sys; sys.modules['temporalio'] = None")
    for args in (project.run_args(), ["node"], ["doctor"]):
        done = project.midwatch(*args, env=env, code=2)
        assert ".[fleet]" in done.stdout + done.stderr
    assert project.json("status")["goals"] == []


def test_init_mentions_the_fleet(project):
    project.midwatch("init")
    assert "# [fleet]\n# temporal = " in (project.repo / "midwatch.toml").read_text()


def test_a_missing_server_or_remote_is_named_at_the_start(project, closed):
    project.agent("touch work", config=f'[fleet]\ntemporal = "{closed}"')
    assert "needs the git remote 'origin'" in project.run(code=2).stderr
    project.git("remote", "add", "origin", remote := project.base / "remote.git")
    assert f"The git remote {remote} cannot be used" in project.run(code=2).stderr
    project.git("init", "-q", "--bare", remote)
    for args in (project.run_args(), ["node"], ["doctor"]):
        done = project.midwatch(*args, code=2)
        assert f"The Temporal server at {closed} cannot be used" in done.stdout + done.stderr
    assert project.json("status")["goals"] == []


@pytest.mark.parametrize("form", ["http://{}", "{}/path", "{}:1", "{} ", "127.0.0.1:99999"])
def test_a_bad_address_is_refused_with_the_right_form(project, closed, form):
    assert "HOST:PORT" in project.midwatch("node", "--temporal", form.format(closed), code=2).stderr


def test_a_server_that_never_answers_is_given_up(project):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        assert address in project.midwatch("node", "--temporal", address, code=2).stderr


def test_the_namespace_and_the_address_come_from_temporals_settings(project, fleet):
    project.agent("touch work", config="[fleet]")
    env = {"TEMPORAL_ADDRESS": fleet.server.address, "TEMPORAL_NAMESPACE": "night"}
    assert "night" in project.run(env=env, code=2).stderr
    assert fleet.server.ask("operator", "namespace", "create", "-n", "night").returncode == 0
    wait_for(lambda: fleet.server.ask("workflow", "count", "-n", "night").returncode == 0)
    elsewhere = fleet.node("elsewhere")
    fleet.node("a", env=env)
    project.run(env=env, check='[ "$NODE" = a ]')
    assert project.landed() == ["g/t1"] and "takes" not in elsewhere.said


def test_tls_and_a_key_reach_the_client(project, fleet):
    """This server speaks no TLS, which a key also turns on."""
    fleet.agent("touch work")
    for env in ({"TEMPORAL_TLS": "true"}, {"TEMPORAL_API_KEY": "key-of-the-fleet"}):
        said = project.run(env=env, code=2).stderr
        assert f"{fleet.server.address}, with TLS," in said and "key-of-the-fleet" not in said
    env = {"TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(project.base / "absent.pem")}
    assert "absent.pem" in project.run(env=env, code=2).stderr


def test_work_waits_for_a_node_of_its_version_and_a_home_has_one_node(project, fleet):
    fleet.agent("touch work")
    run = project.start(*project.run_args())
    says(run, "No node is running")
    old = fleet.node("old", env=patched(project, "import midwatch; midwatch.__version__ = '0.0.1'"))
    says(run, f"{old.name} runs 0.0.1")
    assert f"{old.name}: runs 0.0.1" in project.midwatch("doctor", code=2).stdout
    second = project.midwatch("node", "--temporal", fleet.server.address, env=old.env, code=2)
    assert "A node already runs" in second.stderr
    fleet.node("new")
    project.finish(run)
    assert project.landed() == ["g/t1"] and "takes" not in old.said


@pytest.mark.parametrize("part", ["server", "remote"])
def test_work_waits_for_a_server_or_remote_that_goes_away(project, fleet, part):
    fleet.agent(f"await go; {OWN_FILE}")
    fleet.node("a")
    run = project.start(*project.run_args(*checklist(project, 2)))
    wait_for(lambda: project.launches)
    away = fleet.remote.with_name("away")
    fleet.server.kill() if part == "server" else fleet.remote.rename(away)
    project.signal("go")
    says(run, f"{fleet.server.address if part == 'server' else fleet.remote} cannot be used")
    fleet.server.start() if part == "server" else away.rename(fleet.remote)
    project.finish(run)
    assert project.launches == ["g/t1/1", "g/t2/1"]
    assert project.landed() == ["g/t1", "g/t2"]


@pytest.mark.parametrize("begun", [False, True])
def test_a_repository_with_lfs_is_refused_also_in_mid_goal(project, closed, begun):
    project.commit({"art/.gitattributes": "*.psd filter=lfs diff=lfs merge=lfs -text\n"})
    tasks = checklist(project, 2)
    if begun:
        project.agent(OWN_FILE)
        project.run(*tasks, "--once")
    project.agent(OWN_FILE, config=f'[fleet]\ntemporal = "{closed}"')
    assert "uses Git LFS" in project.run(*tasks, code=2).stderr
    assert project.launches == ["g/t1/1"] * begun
