"""The leader plans, handles exceptions and says when the goal is met. Nothing else wakes it."""

import pytest

from support.project import wait_for
from support.team import FINISH, OWN_FILE, acts, add, brief, result, says, team

NOTE = {"do": "note", "text": "Dates are UTC"}


def leader_turns(project):
    return sum("leader" in turn for turn in project.launches)


def test_it_plans_and_finishes_and_landings_do_not_wake_it(project):
    plan = acts(
        add("b", after=["a"], details="Use the parser"), add("a", check="test -e t2.txt"), NOTE
    )
    team(project, {"leader/1": f"touch leaders.txt; {plan}"})
    project.run("--plan")
    assert project.launches == ["g/leader/1", "g/t2/1", "g/t1/1", "g/leader/2"]
    assert all(text in brief(project, "t1/1") for text in ("Use the parser", "Dates are UTC"))
    assert "t1 (b), done: Do b" in brief(project, "leader/2")
    assert "leaders.txt" not in project.git("ls-tree", "midwatch/g")
    assert [task["id"] for task in project.status()["tasks"]] == ["g/t1", "g/t2"]
    project.midwatch("verify")


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        ([add("a", after=["b"]), add("b", after=["a"])], "wait for each other"),
        ([add("a", after=["z"])], "no task 'z'"),
        ([add("a"), add("A")], "used already"),
        ([add(f"n{n}") for n in range(501)], "at most 500"),
        ([add("a"), {"do": "finish"}], "tasks are open"),
        ([add("a"), add("b", after=["a"]), {"do": "drop", "task": "a"}], "Drop it too"),
        ([add("a"), {"do": "tell", "task": "t7", "text": "Hi"}], "no task 't7'"),
        ([add("a"), {"do": "dance"}], "dance"),
        ([add("a", scope=["src/[z-a].py"])], "'src/[z-a].py' is not a valid pattern"),
    ],
)
def test_a_faulty_plan_is_refused_whole_and_goes_back_with_the_reason(project, actions, reason):
    team(project, {"leader/1": acts(NOTE, *actions)})
    project.run("--plan")
    assert project.status()["tasks"] == []
    assert reason in brief(project, "leader/2")
    assert "Dates are UTC" not in brief(project, "leader/2")


def test_a_draft_waits_can_be_discussed_and_is_started(project):
    turns = {
        "leader/1": acts(add("a"), add("b")),
        "leader/2": acts({"do": "drop", "task": "b", "text": "Not wanted"}),
    }
    team(project, turns)
    assert "Do b" in project.run("--draft", code=3).stdout
    for words in ("Leave b out", "And hurry"):
        project.midwatch("tell", "g", words)
    project.midwatch("run", code=3)
    assert project.launches == ["g/leader/1", "g/leader/2"]
    assert "Leave b out\n\nThe operator says: And hurry" in brief(project, "leader/2")
    assert project.status()["state"] == "draft"
    project.midwatch("start", "g")
    assert "not a draft" in project.midwatch("start", "g", code=2).stderr
    project.midwatch("run")
    assert project.landed() == ["g/t1"]


@pytest.mark.parametrize("trouble", ["exit 1", says("replan", summary="No such API")])
def test_a_stuck_task_goes_to_the_leader_once_and_not_to_the_operator(project, trouble):
    why = {"do": "replan", "assumed": "An API", "found": "None", "change": "Scrape the page"}
    turns = {
        "leader/1": acts(add("a")),
        "t1/1": trouble,
        "leader/2": acts(why, {"do": "retry", "task": "a", "text": "Scrape it"}),
    }
    team(project, turns, "[limits]\nattempts = 1")
    project.run("--plan")
    assert project.status()["questions"] == []
    assert leader_turns(project) == 3
    assert "The leader says: Scrape it" in brief(project, "t1/2")
    assert "Scrape the page" in project.midwatch("show", "g").stdout


def test_its_question_reaches_the_operator_and_the_answer_wakes_it(project):
    ask = {"do": "ask", "text": "CSV or TSV?", "choices": ["CSV", "TSV"]}
    team(project, {"leader/1": acts(add("a"), ask), "leader/2": acts()})
    project.run("--plan", code=3)
    assert (project.landed(), leader_turns(project)) == (["g/t1"], 1)
    project.midwatch("answer", "g/q1", "csv")
    project.midwatch("run")
    assert "the answer is: CSV" in brief(project, "leader/2")


def test_a_leader_that_neither_acts_nor_finishes_is_parked(project):
    team(project, {"leader/[123]": acts(NOTE)})
    project.run("--plan", code=3)
    assert leader_turns(project) == 3
    project.midwatch("answer", "g/q1", "retry")
    project.midwatch("run")


def test_it_cannot_finish_over_an_unread_message_or_failing_checks(project):
    team(project, {"leader/1": f"signal leading; await go; {FINISH}"})
    process = project.start(*project.run_args("--plan", check="test -e t1.txt"))
    project.await_signal("leading")
    project.midwatch("tell", "g", "One more thing")
    project.signal("go")
    project.finish(process)
    assert all(text in brief(project, "leader/2") for text in ("cannot finish", "One more thing"))
    assert project.launches == ["g/leader/1", "g/leader/2", "g/t1/1", "g/leader/3"]


def test_a_failed_turn_releases_its_messages(project):
    team(project, {"leader/2": "exit 1"})
    project.run("--plan")
    project.midwatch("tell", "g", "Also the footer")
    assert project.status()["state"] == "active"
    project.midwatch("run")
    assert "Also the footer" in brief(project, "leader/3").partition("# New messages")[2]


def test_a_stall_is_reported_once_and_clears_by_itself(project):
    script = f'await go; while [ ! -e "$SCRATCH/end" ]; do echo busy; sleep 0.05; done; {OWN_FILE}'
    team(project, {"t1/1": script}, '[limits]\nstall = "1s"')
    process = project.start(*project.run_args())
    wait_for(lambda: "no activity" in process.logs[0].read_text())
    project.signal("go")
    wait_for(lambda: project.status()["questions"][0]["state"] == "withdrawn")
    project.signal("end")
    project.finish(process)
    assert project.launches == ["g/t1/1"]


@pytest.mark.parametrize("point", ["", "before:stall", "after:stall"])
@pytest.mark.slow
def test_the_leader_hears_of_a_stall_and_can_end_it(project, point):
    turns = {
        "leader/1": acts(add("a")),
        "t1/1": f"{OWN_FILE}; await never",
        "leader/2": acts({"do": "retry", "task": "t1", "text": "Do not wait"}),
    }
    team(project, turns, '[limits]\nstall = "3s"')
    project.run("--plan", env={"MIDWATCH_CRASH_AT": point}, code=-9 if point else 0)
    project.run("--plan")
    assert brief(project, "leader/2").count("no activity") == 1
    assert project.on_branch("t1.txt").split() == ["g/t1/1", "g/t1/2"]


STEPS = ["wake_leader", "vet", "choose"]
LATER = ["choose:2", "settle:1", "settle:2", "store_turn:2"]


@pytest.mark.parametrize("point", [f"{s}:{p}" for p in STEPS + LATER for s in ("before", "after")])
@pytest.mark.slow
def test_a_team_survives_a_kill(project, point):
    choice = result(verdict="approve", lane=2)
    team(project, {"leader/1": acts(add("a", lanes=2), add("b")), "t1/review/1": choice})
    args = ("--plan", "--review")
    project.run(*args, env={"MIDWATCH_CRASH_AT": point}, code=-9)
    project.run(*args)
    expected = ["leader/1", "leader/2", "t1/1", "t1/2", "t1/review/1", "t2/1", "t2/review/1"]
    assert sorted(project.launches) == [f"g/{turn}" for turn in expected]
    assert (project.landed(), project.on_branch("t1.txt")) == (["g/t1", "g/t2"], "g/t1/2")
    assert project.status()["usage"]["turns"] == 7
    project.midwatch("verify")
