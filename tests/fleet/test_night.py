"""A long goal on three nodes, while everything that can fail does."""

import signal
from collections import defaultdict

from support.project import wait_for

TASKS, WORKERS = 30, 5  # with two slots each, five turns are on all three nodes

# Tasks go in waves, and each wave works until the test lets it finish.
SCRIPT = f"""
task=${{MIDWATCH_TURN%/*}}; number=${{task#g/t}}
echo "$number" > "$number.txt"
echo "$task $NODE" >> "$SCRATCH/places"
until [ -e "$SCRATCH/wave-$(((number - 1) / {WORKERS}))" ]; do sleep 0.2; done
"""


def places(project):
    found = defaultdict(list)
    for task, node in map(str.split, project.lines("places")):
        found[task].append(node)
    return found


def at_work(project, wave):
    """The node of each task in this wave, once all have begun."""
    tasks = [f"g/t{wave * WORKERS + n + 1}" for n in range(WORKERS)]
    wait_for(lambda: places(project).keys() >= set(tasks), f"wave {wave}", seconds=180)
    return {task: places(project)[task][0] for task in tasks}


def test_every_task_lands_once_whatever_fails(project, fleet):
    fleet.agent(SCRIPT, fleet='timeout = "20s"')
    project.write({"tasks.md": "".join(f"- [ ] Write file {n + 1}\n" for n in range(TASKS))})
    a, b, c = (fleet.node(label) for label in "abc")
    args = project.run_args("--tasks", "tasks.md", "--workers", str(WORKERS))
    run = project.start(*args)

    at_work(project, 0)
    run.kill()
    project.signal("wave-0")
    run.wait()
    run = project.start(*args)

    assert "a" in at_work(project, 1).values()
    a.restart()
    assert "adopts" in a.said
    project.signal("wave-1")

    at_work(project, 2)
    fleet.server.kill()
    project.signal("wave-2")
    fleet.server.start()

    lost = {task for task, node in at_work(project, 3).items() if node != "a"}
    b.signal_all(signal.SIGKILL)
    c.signal_all(signal.SIGSTOP)
    project.signal("wave-3")
    project.signal("wave-4")
    # The last wave would hold every slot of the one node that is left.
    project.signal("wave-5")
    wait_for(lambda: all(len(places(project)[task]) > 1 for task in lost), "the repeats", 180)
    c.signal_all(signal.SIGCONT)
    project.finish(run)

    tasks = [f"g/t{n + 1}" for n in range(TASKS)]
    assert sorted(project.landed()) == sorted(tasks)
    assert [project.on_branch(f"{n + 1}.txt") for n in range(TASKS)] == [t[3:] for t in tasks]
    assert len(set(project.launches)) == len(project.launches)
    repeated = {task: nodes[:-1] for task, nodes in places(project).items() if len(nodes) > 1}
    assert repeated.keys() == lost
    assert set(map(tuple, repeated.values())) == {("b",), ("c",)}
    project.midwatch("verify")
    for node in (a, c):
        node.process.terminate()
        project.finish(node.process)
    assert fleet.refs() == []
