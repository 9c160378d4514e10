"""Stopping always works, and so does the limit on memory."""

import shutil

import psutil
import pytest

from support.project import need, wait_for

pytestmark = pytest.mark.slow

STUBBORN = (
    """trap '' INT TERM; echo 1 > work; setsid sleep 900 & echo $$ $! > "$SCRATCH/pids"; """
    "signal begun; await never"
)
QUICK = '[limits]\ngrace = "0.2s"\n'
# It could never harm the machine, even if the limit did not work.
HOG = "python -c 'import time; held = b\"x\" * 200_000_000; time.sleep(100)'"
MEMORY = '[limits]\nmemory = "300MB"\nattempts = 1\n'


def begin(project, config=QUICK):
    project.agent(STUBBORN, config=config)
    run = project.start(*project.run_args())
    project.await_signal("begun")
    agent = [psutil.Process(int(pid)) for pid in project.lines("pids")[0].split()]
    return psutil.Process(run.pid), project.keeper_of(agent[0].pid), agent


def await_end(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, processes)), "the agent to end", seconds=30)


@pytest.mark.parametrize("suspended", ["controller", "keeper", "controller keeper agent"])
def test_cancel_stops_an_agent_whatever_is_suspended(project, suspended):
    controller, keeper, agent = begin(project)
    wait_for(lambda: "started" in project.json("show", "g/t1/1")["phases"])
    for name in suspended.split():
        {"controller": controller, "keeper": keeper, "agent": agent[0]}[name].suspend()
    project.midwatch("cancel", "g")
    await_end(agent)
    controller.resume()
    await_end([controller])
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "1"


@pytest.mark.parametrize("id", [["g"], []])
@pytest.mark.parametrize("deleted", ["store", "home"])
def test_cancel_stops_an_agent_whose_store_was_deleted(project, deleted, id):
    controller, _, agent = begin(project)
    controller.kill()
    for path in project.home.glob("store.db*"):
        path.unlink()
    if deleted == "home":
        shutil.rmtree(project.home)
    assert "They are stopped" in project.midwatch("cancel", *id).stdout
    await_end(agent)
    project.midwatch("cancel", *id, code=2)


def test_a_controller_whose_store_was_deleted_stops_its_agents(project):
    controller, _, agent = begin(project)
    for path in project.home.glob("store.db*"):
        path.unlink()
    await_end([*agent, controller])
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "1"


@pytest.mark.parametrize("level", ["off", "repo"])
def test_an_agent_does_not_outlive_its_controller_and_its_keeper(project, level):
    controller, keeper, agent = begin(project, f'{QUICK}[sandbox]\nlevel = "{level}"')
    controller.kill()
    keeper.kill()
    await_end(agent)
    project.agent("true")
    project.run()
    assert project.on_branch("work") == "1"


@pytest.mark.quick
def test_a_turn_is_stopped_when_its_processes_together_use_too_much_memory(project):
    project.agent(f"echo 1 > work; {HOG} & {HOG}", config=MEMORY)
    project.run(code=3)
    receipt = project.json("show", "g/t1/1")
    assert (receipt["exit"]["stop"], "memory" in receipt["note"]) == ("memory", True)
    assert project.git("show", "refs/midwatch/g/t1/1:work") == "1"


def test_so_is_a_check(project):
    project.agent("touch work", config=MEMORY)
    assert "`memory` under [limits]" in project.run(check=f"{HOG} & {HOG}", code=2).stderr
    project.run(check=f"test ! -e work || {{ {HOG} & {HOG}; }}", code=3)
    assert "300MB of memory" in project.json("show", "g/t1/1")["verdicts"][0]["reason"]


def test_reserved_addresses_and_shared_pages_do_not_count(project):
    need("node")
    reserves = (
        "node -e 'new WebAssembly.Memory({initial: 1, maximum: 65536}); setTimeout(Date, 900)'"
    )
    shares = HOG.replace("import time", "import os, time").replace(
        "time.sleep(100)", "os.fork(); os.fork(); time.sleep(1)"
    )
    project.agent(f"{reserves} && {shares} && touch work", config=MEMORY)
    project.run()


@pytest.mark.parametrize("value", ["300", '"lots"', '"1kB"', '"-4GB"'])
def test_a_memory_limit_needs_its_unit(project, value):
    project.agent("true", config=f"[limits]\nmemory = {value}")
    assert "`limits.memory`" in project.run(code=2).stderr


def test_a_new_test_that_never_ends_on_the_old_code_is_cut_short(project):
    project.commit({"calc.py": "READY = False\n", "test_old.py": "def test_old():\n    pass\n"})
    loops = r"import calc\ndef test_new():\n    while not calc.READY:\n        pass\n"
    project.agent(f"echo 'READY = True' > calc.py; printf '{loops}' > test_new.py")
    project.run(check="python -m pytest -q")
    verdict = project.json("show", "g/t1/1")["verdicts"][0]
    assert "The new tests could not be run without the change." in verdict["notes"]
    details = [run["detail"] for check in verdict["checks"] for run in check["commands"]]
    assert [detail.split()[0] for detail in details] == ["exited", "timed"]
