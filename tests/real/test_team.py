"""A whole goal, with both real programs in every role and the operator in the way."""

import shlex
import subprocess

import pytest

from support.model_server import Answer, Held, Result, Shell
from support.project import wait_for
from support.team import add

pytestmark = pytest.mark.real

ROLES = '[roles]\nleader = "claude"\nworker = ["codex", "claude"]\nreviewer = ["claude", "codex"]\n'
PLAN = [
    add("one"),
    add("two", lanes=2),  # one lane for each program
    add("three"),
    add("four", after=["one"]),
    add("five", after=["two", "three", "four"]),
]
APPROVE = Answer(verdict="approve", summary="Fine")
ADVICE, FINDING, CHOICE = "Indent with tabs", "The draft is still there", "Take the semicolon"


def works(task, api=None):
    """`api` is the field of the request that holds the conversation, and so tells the program."""
    return lambda request: f"Your task: g/{task}" in request and api in (None, *request.body)


def reviews(task):
    return lambda request: f"The task to review: g/{task}" in request


def leads(request):
    return "You are the leader" in request


def test_a_team_finishes_a_goal_through_conflict_review_question_steer_and_kills(
    project, codex, claude, model
):
    # Let Codex make its database, or the workers race for it and a lane may be lost.
    first_use = [*codex.command, "app-server"]
    subprocess.run(first_use, env=project.env | codex.env, cwd=codex.home, input=b"", check=True)
    project.commit({"shared.txt": "base\n"})
    project.write({"midwatch.toml": ROLES + codex.entry() + claude.entry()})
    gate = f"until [ -e {shlex.quote(str(project.scratch / 'go'))} ]; do sleep 1; done"
    by_codex, by_claude = (Held(Shell(f"echo {kind} > two.txt")) for kind in ("codex", "claude"))
    clash = Held(Shell("echo three > shared.txt"))
    resolve = Shell("grep -q '^<<<<<<<' shared.txt && echo one and three > shared.txt")
    question = Result("question", question={"text": "Comma or semicolon?"})
    revise = Held(Answer(verdict="revise", summary="Not yet", findings=[{"text": FINDING}]))

    model.script(Answer(actions=PLAN), Answer(actions=[{"do": "finish"}]), when=leads)
    model.script(Shell(f"echo one > shared.txt; {gate}"), Result(), when=works("t1"))
    model.script(by_codex, Result(), when=works("t2", "input"))
    model.script(by_claude, Result(), when=works("t2", "messages"))
    model.script(clash, Result(), resolve, Result(), when=works("t3"))
    model.script(question, Shell("echo ';' > four.txt"), Result(), when=works("t4"))
    draft, final = (Shell(f"echo {word} > five.txt") for word in ("draft", "final"))
    model.script(draft, Result(), final, Result(), when=works("t5"))
    for task in ("t1", "t3", "t4"):
        model.script(APPROVE, when=reviews(task))
    model.script(Answer(verdict="approve", summary="Neater", lane=2), when=reviews("t2"))
    model.script(revise, APPROVE, when=reviews("t5"))

    run = project.run_args(
        "--plan", "--review", "--workers", "3", "--wait", check="test -s shared.txt"
    )
    controller = project.start(*run)

    def until(condition, what):
        wait_for(lambda: controller.poll() is not None or condition(), what)
        assert controller.poll() is None, project.finish(controller, None)

    def killed_and_started_again():
        controller.kill()
        controller.wait()
        return project.start(*run)

    until(lambda: codex.processes("sleep"), "the first task's command")
    until(lambda: all(held.asked.is_set() for held in (by_codex, by_claude, clash)), "the others")
    states = [task["state"] for task in project.status()["tasks"] if task["id"] != "g/leader"]
    assert states == ["running"] * 3 + ["blocked"] * 2
    project.midwatch("tell", "g/t1", ADVICE, "--now")
    controller = killed_and_started_again()
    project.signal("go")
    by_codex.release()
    by_claude.release()
    until(lambda: "g/t1" in project.landed(), "the first landing")
    clash.release()
    until(lambda: project.status()["questions"], "the question")
    (asked,) = project.status()["questions"]
    assert asked["task"] == "g/t4"
    project.midwatch("answer", asked["id"], CHOICE)
    until(revise.asked.is_set, "the last task's review")
    controller = killed_and_started_again()
    revise.release()
    project.finish(controller)

    landed = project.landed()
    assert sorted(landed) == [f"g/t{number}" for number in range(1, 6)] and landed[-1] == "g/t5"
    files = [project.on_branch(f"{name}.txt") for name in ("shared", "two", "four", "five")]
    assert files == ["one and three", "claude", ";", "final"]
    for task, words, counts in [
        ("t1", ADVICE, [0, 1]),
        ("t4", CHOICE, [0, 1, 1]),
        ("t5", FINDING, [0, 0, 1, 1]),
    ]:
        assert [r.count(words) for r in model.requests if works(task)(r)] == counts
    assert len([request for request in model.requests if leads(request)]) == 2
    assert all(request.sent for request in model.requests)  # none ran past its script
    with project.store() as store:
        cast = {(turn.role, turn.launch.agent.name) for turn in store.turns.of("g")}
    assert cast >= {("leader", "claude"), ("worker", "claude"), ("worker", "codex")}
    goal = project.status()
    assert (goal["state"], goal["usage"]["turns"]) == ("done", 17)
    assert (goal["usage"]["input_tokens"], goal["usage"]["output_tokens"]) == model.usage()
    project.midwatch("verify")
