"""The morning's walk through a night, in a real terminal and without one."""

import shlex
import signal
from contextlib import closing

import pytest

from support.project import wait_for
from support.team import OWN_FILE, brief, checklist, says, team
from support.terminal import Terminal

pytestmark = pytest.mark.slow

WEAKEN = "echo true > test.sh"
ASKS = says("question", question={"text": "Tabs or spaces?", "choices": ["tabs", "spaces"]})


def night(project, turns=None, tasks=2, check="true", config="", code=0):
    team(project, turns, config)
    project.run(*checklist(project, tasks), check=check, code=code)


def review(project, command="midwatch review", size=(80, 24)):
    return closing(Terminal(project, command, size))


def at(terminal, text, *keys):
    terminal.shows(text)
    terminal.press(*keys)


def items(project, *args):
    return [(item["id"], item["kind"]) for item in project.json("review", *args)["items"]]


def reviewer(project):
    """The process, and not the shell that waits for it."""
    [found] = project.running("review")
    return found


def test_of_four_tasks_one_is_dropped_one_is_done_again_and_the_rest_is_merged(project):
    night(project, tasks=4)
    with review(project) as terminal:
        at(terminal, "+g/t1/1", "k")
        at(terminal, "+g/t2/1", "d")
        at(terminal, "+g/t3/1", "s")
        terminal.shows("What should change?")
        terminal.enter("Quote dates, and keep é")
        at(terminal, "+g/t4/1", "k")
        terminal.shows("2 kept, 1 sent back, 1 dropped.")
        at(terminal, "r run it", "r")
        at(terminal, "1 of 1 ", "Down", "Down")
        at(terminal, "+g/t3/2", "k")
        terminal.shows("3 kept, 1 sent back, 1 dropped.")
        wait_for(lambda: terminal.screen.count("m merge") == 2, "the second offer")
        terminal.press("m")
        terminal.shows("[exit 0]")
        assert "Merged midwatch/g into trunk" in terminal.screen
    assert "Quote dates, and keep é" in brief(project, "t3/2")
    assert project.landed() == ["g/t1", "g/t3", "g/t4", "g/t3"]
    assert sorted(path.name for path in project.repo.glob("*.txt")) == [
        "t1.txt",
        "t3.txt",
        "t4.txt",
    ]
    assert (project.repo / "t3.txt").read_text() == "g/t3/1\ng/t3/2\n"
    assert items(project) == []
    project.midwatch("verify")


def test_what_needs_the_operator_comes_first_and_is_decided_by_key(project):
    project.commit({"test.sh": "test ! -e bad\n"})
    turns = {"t2/1": ASKS, "t3/*": f"touch bad; {WEAKEN}", "t4/[123]": "exit 1"}
    night(project, turns, 4, "sh test.sh", 'guard = "hold"', code=3)
    kinds = [kind for _, kind in items(project)]
    assert kinds == ["held", "question", "parked", "landed"]
    with review(project) as terminal:
        at(terminal, "-test ! -e bad", "a")
        at(terminal, "Tabs or spaces?", "2")
        at(terminal, "1 retry", "a")
        terminal.shows("Your answer:")
        terminal.enter("Try smaller steps")
        at(terminal, "+g/t1/1", "b")
        terminal.shows("parked  answered")
        assert "a answer" not in terminal.screen
        terminal.press("n")
        at(terminal, "+g/t1/1", "k")
        at(terminal, "r run it", "r")
        at(terminal, "1 of 3", "q")
        terminal.shows("[exit 0]")
    assert sorted(project.landed()) == ["g/t1", "g/t2", "g/t3", "g/t4"]
    assert "spaces" in brief(project, "t2/2") and "Try smaller steps" in brief(project, "t4/4")


def test_a_hold_is_sent_back_with_a_remark(project):
    project.commit({"test.sh": "test -e work\n"})
    night(project, {"t1/[12]": WEAKEN}, 1, "sh test.sh", 'guard = "hold"', code=3)
    with review(project) as terminal:
        at(terminal, "a approve", "s")
        terminal.shows("What should change?")
        terminal.enter("Leave the test alone")
        terminal.shows("Sent g/t1 back")
    assert project.status()["questions"][0]["answer"] == "reject: Leave the test alone"


def test_keeping_approves_the_flags_that_were_shown_and_no_others(project):
    project.commit({"test.sh": "test -e work\n"})
    turns = {"t1/1": "echo test -e a > test.sh; touch a", "t1/2": "echo : > test.sh; rm a"}
    night(project, turns, 1, "sh test.sh", 'guard = "flag"')
    with review(project) as terminal:
        terminal.shows("k keep and approve")
        project.midwatch("retry", "t1", "--because", "Again")
        project.midwatch("run")
        terminal.press("k")
        terminal.shows("has changed since")
        assert [c["needs_approval"] for c in project.json("merge", code=3)["flagged"]] == [True] * 2
        terminal.press("k")
        at(terminal, "m merge", "m")
        terminal.shows("[exit 0]")
        assert "Approve these" not in terminal.screen
    assert project.status()["merged"]


def test_a_refused_drop_says_why_and_stays_on_the_task(project):
    night(project, check="test ! -e t2.txt || cat t1.txt")
    with review(project) as terminal:
        at(terminal, "1 of 2", "d")
        terminal.shows("Nothing was dropped")
        said = " ".join(terminal.screen.split())
        assert all(text in said for text in ("1 of 2", "needed by g/t2", "No such file", "d drop"))
    assert project.landed() == ["g/t1", "g/t2"]


def test_a_long_change_scrolls_under_the_keys_at_any_size_and_stays_text(project):
    loud = r"printf '\033]0;title\007\033[2Jloud [red]x\n' > a.txt; seq 5000 > b.txt"
    said = says("done", summary="Quiet\x1b[?1049l\x1b[2J words")
    night(project, {"t1/1": f"{loud}; echo {'wide ' * 30}end > c.txt; {said}"}, 1)
    with review(project) as terminal:
        terminal.shows("Quiet words")
        terminal.shows("+loud [red]x")
        assert any(row.startswith("\x1b[32m+loud") for row in terminal.in_view)
        terminal.press("Space", "Space")
        terminal.shows("+25\n")
        terminal.resize(30, 14)
        wait_for(lambda: len(terminal.in_view) == 14 and "quit" in terminal.in_view[-1], "the keys")
        terminal.press("End")
        terminal.shows("100%")
        assert terminal.screen.count("wide") == 30
        assert all(text in terminal.screen for text in ("Task 1", "end", "k keep", "q quit"))
        terminal.press("k", "d", "k")  # in one burst, as if pasted
        terminal.press("Home")
        terminal.shows("Quiet words")
    assert items(project) == [("g/t1", "landed")]


@pytest.mark.parametrize("how", ["q", "C-c", signal.SIGTERM, "close"])
def test_however_it_ends_the_decisions_stay_and_the_terminal_is_sane(project, how):
    night(project)
    modes = 'stty -g >> "$SCRATCH/modes"'
    with review(project, f"trap : INT; {modes}; midwatch review; {modes}") as terminal:
        at(terminal, "1 of 2", "k")
        terminal.shows("2 of 2")
        process = reviewer(project)
        if how != "close":
            terminal.press(how) if isinstance(how, str) else process.send_signal(how)
            terminal.shows("[exit ")
            before, after = project.lines("modes")
            assert before == after and not terminal.is_on_the_alternate_screen
    wait_for(lambda: process not in project.processes(), "its end")
    assert items(project) == [("g/t2", "landed")]
    assert [id for id, _ in items(project, "--all")] == ["g/t1", "g/t2"]


def test_ctrl_z_gives_the_screen_back_and_fg_draws_it_again(project):
    night(project, tasks=1)
    with review(project, "sh -i") as terminal:
        terminal.enter("midwatch review")
        at(terminal, "k keep", "C-z")
        terminal.shows("Stopped")
        assert not terminal.is_on_the_alternate_screen
        terminal.enter("fg")
        at(terminal, "k keep", "k")
        terminal.shows("1 kept")


def test_a_drop_that_was_cut_short_is_finished_by_the_next_review(project):
    gate = ': > "$SCRATCH/checking"; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done'
    night(project, check=f"if [ -e t2.txt ] && [ ! -e t1.txt ]; then {gate}; fi")
    with review(project) as terminal:
        at(terminal, "1 of 2", "d")
        project.await_signal("checking")
        process = reviewer(project)
    wait_for(lambda: process not in project.processes(), "its end")
    project.signal("go")
    with review(project) as terminal:
        terminal.shows("1 of 1")
    assert project.landed() == ["g/t2"]


def test_without_a_terminal_it_lists_commands_that_work(project):
    night(project, {"t1/1": f"{OWN_FILE}; {says('done', summary='Plain' + chr(27) + '[2J words')}"})
    out = project.midwatch("review").stdout
    assert "Plain words" in out and "\x1b" not in out
    first, second = (item["actions"] for item in project.json("review")["items"])
    for command in (first["drop"], second["send_back"]):
        assert command in out
        project.midwatch(*shlex.split(command)[1:])
    assert [task["state"] for task in project.status()["tasks"]] == ["cancelled", "ready"]
    assert "is not a goal" in project.midwatch("review", "t1", code=2).stderr


def test_a_note_is_kept_and_another_dropped_before_the_merge(project):
    night(project, {"t1/1": f"touch a; {says('done', learned=['First fact', 'Second fact'])}"}, 1)
    with review(project) as terminal:
        at(terminal, "k keep", "k")
        at(terminal, "First fact", "k")
        at(terminal, "Second fact", "d")
        at(terminal, "m merge", "m")
        terminal.shows("[exit 0]")
    assert (project.repo / "AGENTS.md").read_text().endswith("\n- First fact\n")
