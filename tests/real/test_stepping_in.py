"""`tell`, `retry --fresh` and `attach` through the command line, on each real program."""

import shlex
import signal
from contextlib import closing

import pytest

from support.model_server import Held, Result, Say, Shell
from support.project import wait_for
from support.terminal import Terminal

pytestmark = pytest.mark.real

ADVICE = "Indent with tabs, é"
MEMORY = "Only this session saw 42"
WORK = "echo Only this session saw $((6 * 7)) | tee work.txt"


@pytest.fixture(autouse=True)
def configured(project, agent):
    project.write({"midwatch.toml": agent.toml()})


def at_a_gate(project, agent, *later):
    """A controller whose first turn is in a command until the signal `go`."""
    gate = shlex.quote(str(project.scratch / "go"))
    agent.model.script(Shell(f"{WORK}; until [ -e {gate} ]; do sleep 1; done"), *later)
    controller = project.start(*project.run_args())
    wait_for(lambda: agent.processes("sleep"), "the command")
    return controller


def steers(project, turn):
    return [d for d in project.json("show", turn)["deliveries"] if not d["prompt"]]


def kill(controller):
    controller.kill()
    controller.wait()


@pytest.mark.parametrize("killed", ["never", "before", "after"])
def test_a_steer_reaches_the_model_once(project, agent, model, killed):
    controller = at_a_gate(project, agent, Result())
    if killed == "before":
        kill(controller)
    assert "no receipt yet" in project.midwatch("tell", "g/t1", ADVICE, "--now").stdout
    assert [steer["state"] for steer in steers(project, "g/t1/1")] == ["submitting"]
    if killed == "after":
        kill(controller)
    if killed != "never":
        controller = project.start(*project.run_args())
        wait_for(lambda: project.status()["controller"], "the next controller")
    project.signal("go")
    project.finish(controller)
    assert [request.count(ADVICE) for request in model.requests] == [0, 1]
    assert [steer["state"] for steer in steers(project, "g/t1/1")] == ["accepted"]
    assert project.status()["usage"]["turns"] == 1
    project.midwatch("verify")


def test_the_receipt_is_told_without_a_controller(project, agent, model):
    kill(at_a_gate(project, agent, Result()))
    telling = project.start("tell", "g/t1", ADVICE, "--now")
    journals = list(project.home.rglob("journal.jsonl"))
    wait_for(lambda: any("is queued" in path.read_text() for path in journals), "the steer")
    telling.send_signal(signal.SIGSTOP)  # however long the agent takes, it is still waiting
    project.signal("go")
    wait_for(lambda: len(model.requests) == 2 and not agent.processes(), "the turn's end")
    telling.send_signal(signal.SIGCONT)
    assert "has taken it" in project.finish(telling).stdout
    project.run()
    assert [request.count(ADVICE) for request in model.requests] == [0, 1]


@pytest.mark.parametrize("controlled", [True, False], ids=["controller", "none"])
def test_an_interrupt_begins_a_turn_with_the_message_and_an_untaken_steer(
    project, agent, model, controlled
):
    controller = at_a_gate(project, agent, Result())
    if not controlled:
        kill(controller)
    project.midwatch("tell", "g/t1", ADVICE, "--now")
    project.midwatch("tell", "g/t1", "Go left", "--interrupt")
    project.finish(controller if controlled else project.start(*project.run_args()))
    _, last = model.requests
    assert (last.count(ADVICE), last.count("Go left")) == (1, 1)
    assert "Do the work" in last and last.count("You are a worker") == 2  # the same session
    (steer,) = steers(project, "g/t1/1")
    assert steer["reason"]
    # Only Claude Code says what became of its queue.
    assert steer["state"] == ("deferred" if agent.kind == "claude" else "unknown")
    assert ("may have reached you already" in last) == (agent.kind == "codex")
    assert project.on_branch("work.txt") == MEMORY
    project.midwatch("verify")


def test_a_fresh_retry_replaces_the_session_once_its_turn_has_ended(project, agent, model):
    reply = Held(Result("progress"))
    model.script(Shell(WORK), reply, Result("progress"), Result())
    controller = project.start(*project.run_args())
    wait_for(reply.asked.is_set, "the second request")
    project.midwatch("retry", "g/t1", "--fresh")
    reply.release()
    project.finish(controller)
    assert [MEMORY in request for request in model.requests] == [False, True, False, False]
    assert [request.count("You are a worker") for request in model.requests] == [1, 1, 1, 2]
    assert project.on_branch("work.txt") == MEMORY


def test_attach_opens_the_agents_own_interface_on_the_session(project, agent, model):
    def typed(request):  # and not one of the interface's side requests, such as for a title
        main = request.body.get("tools") if agent.kind == "claude" else "task title" not in request
        return main and "Write hand.txt" in request and MEMORY in request

    agent.onboard()
    model.script(Shell(WORK), Result("progress"))
    project.run("--once")
    before = model.usage()
    model.script(Shell("pwd > hand.txt"), Say("Written by hand"), when=typed)
    with closing(Terminal(project, "midwatch attach g/t1")) as terminal:
        terminal.shows("your recommendation should stand")  # the end of the first brief
        terminal.enter("Write hand.txt")
        terminal.shows("Written by hand")
        terminal.enter("/exit")
        terminal.shows("[exit 0]")
        assert "Handed g/t1 back: landed" in terminal.screen
    assert agent.processes() == []
    assert project.on_branch("hand.txt") == str(project.home / "goals/g/worktrees/work-1")

    since = len(model.requests)
    model.script(Result(), when=lambda request: "The operator has worked in" in request)
    project.run()
    (request,) = model.requests[since:]
    assert MEMORY in request and "Written by hand" in request
    assert project.landed() == ["g/t1", "g/t1"]
    usage = project.status()["usage"]  # what the operator spent is not the goal's
    assert (usage["turns"], usage["output_tokens"]) == (2, before[1] + model.usage(since)[1])
    project.midwatch("verify")
