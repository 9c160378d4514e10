"""Every view says which node runs what."""

from support.project import wait_for
from support.server import Server
from support.team import OWN_FILE, says
from support.terminal import Terminal


def test_status_doctor_show_and_the_dashboard_name_the_node(project, fleet):
    fleet.agent(f"await turn; {OWN_FILE}")
    name = fleet.node("a").name
    server = Server(project)
    check = "[ ! -e t1.txt ] || until [ -e $SCRATCH/check ]; do sleep 0.02; done"
    run = project.start(*project.run_args(check=check))
    wait_for(lambda: project.launches)
    for gate, agent, job in (("turn", "scripted", "g/t1/1"), ("check", None, "a check of g")):
        now = [(agent, name)]
        wait_for(lambda: [(j["agent"], j["node"]) for j in project.status()["running"]] == now)  # noqa: B023
        assert f"on {name}" in project.midwatch("status").stdout
        findings = project.json("doctor", "--check", "true")["findings"]
        assert [f["text"] for f in findings if f["topic"] == "node"] == [
            f"{name}: 2 slots, for checks, scripted (command); runs {job}"
        ]
        for path in ["/goals/g", *["/goals/g/t1"] * bool(agent)]:
            assert f"{agent or 'checks'} on {name}" in server.request("GET", path).text
        project.signal(gate)
    project.finish(run)
    [verdict] = project.json("show", "g/t1/1")["verdicts"]
    assert [check["node"] for check in verdict["checks"]] == [name]
    assert project.midwatch("show", "g/t1/1").stdout.count(name) == 2
    for path in ("/goals/g/t1", "/goals/g/t1/1"):
        assert server.request("GET", path).text.count(f" on {name}") == 2  # its turn and its check


def test_attach_names_the_node_and_can_start_here_instead(project, fleet):
    fleet.agent(f"{OWN_FILE}; {says('progress')}", OWN_FILE)
    node = fleet.node("a")
    project.run("--once")
    terminal = Terminal(project, "midwatch attach g/t1; midwatch attach g/t1 --here")
    try:
        terminal.shows("attach g/t1 --here")
        assert f"on the node {node.name}" in terminal.screen
        assert f"cd '{node.home}" in terminal.screen
        terminal.enter("cp t1.txt mine.txt; exit")
        terminal.shows("[exit 0]")
    finally:
        terminal.close()
    project.run()
    assert project.on_branch("mine.txt") == "g/t1/1"
    assert project.json("show", project.launches[-1])["node"] == node.name
    project.midwatch("verify")
