"""The dashboard in a real browser."""

import re
import signal

import pytest
from playwright.sync_api import expect

from support import browser as browsers
from support.browser import press, state, visit
from support.server import Server
from support.team import OWN_FILE, acts, add, checklist, result, says, team

pytestmark = [pytest.mark.real, pytest.mark.slow]

MARKUP = '<img src=x onerror=window.ran=1><script>window.ran=1</script></title>"><b>loud</b>'


@pytest.fixture
def server(project):
    return Server(project)


@pytest.fixture
def page(browser, server):
    with browsers.tab(browser) as opened:
        opened.goto(server.link)
        yield opened


def test_a_running_goal_changes_without_a_reload_and_keeps_what_is_typed(project, server, page):
    team(project, {"t1/1": f"signal begun; await one; {OWN_FILE}", "t2/1": "await never"})
    project.start(*project.run_args(*checklist(project, 2)))
    project.await_signal("begun")
    visit(page, server, "/goals/g")
    expect(page.locator("#working .name")).to_have_text(["Task 1"])
    page.get_by_text("Add a task").click()
    page.get_by_label("What to do").fill("Half a")
    scrolled = page.evaluate("window.same = true, scrollY")
    assert scrolled > 0
    top = page.get_by_label("What to do").bounding_box()["y"]

    project.signal("one")
    expect(page.locator("#closed .name")).to_have_text(["Task 1"])
    expect(page.locator("#working .name")).to_have_text(["Task 2"])
    assert abs(page.get_by_label("What to do").bounding_box()["y"] - top) < 60
    page.keyboard.type(" thought")
    expect(page.get_by_label("What to do")).to_have_value("Half a thought")

    page.get_by_label("After").fill("t9")
    press(page, "Add")
    expect(page.locator("#add").get_by_role("alert")).to_contain_text("has no task 't9'")
    page.get_by_label("After").fill("t1, t2")
    page.get_by_label("What to do").press("Control+Enter")
    expect(page.locator("#waiting .name")).to_have_text(["Half a thought"])
    assert project.status()["tasks"][2]["after"] == ["g/t1", "g/t2"]
    assert page.evaluate("window.same")


def test_a_transcript_is_live_and_a_message_interrupts_the_turn(project, server, page):
    lines = "seq 60; signal begun; await more; echo Later words; await never"
    team(project, {"t1/1": lines.replace("seq 60", "for n in $(seq 60); do echo Line $n; done")})
    project.start(*project.run_args())
    project.await_signal("begun")
    visit(page, server, "/goals/g/t1")
    expect(page.locator(".transcript")).to_contain_text("Line 60")
    project.signal("more")
    expect(page.locator(".transcript")).to_contain_text("Later words")
    assert page.locator(".transcript").evaluate(
        "log => log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2"
    )
    page.get_by_label("Tell the worker").fill("Try the other way")
    page.get_by_label("When").select_option("interrupt")
    press(page, "Send")
    expect(state(page)).to_have_text("done")
    assert "Try the other way" in project.brief(2)
    expect(page.locator("#diff .added")).to_have_text(["+g/t1/2"])


def test_questions_are_answered_in_place_by_choice_and_by_keyboard(project, server, page):
    asks = says("question", question={"text": "Tabs or spaces?", "choices": ["tabs", "spaces"]})
    team(project, {"t?/1": asks})
    project.run(*checklist(project, 2), code=3)
    visit(page, server, "/")
    first, second = (page.locator(f"[id='question:g/q{n}']") for n in (1, 2))
    second.get_by_role("textbox").fill("Neither, please")
    press(first, "spaces")
    expect(first).to_have_count(0)
    second.get_by_role("textbox").press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#finished")).to_contain_text("2 of 2 tasks done")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing needs you")
    assert [q["answer"] for q in project.status()["questions"]] == ["spaces", "Neither, please"]


def test_a_held_change_shows_its_evidence_and_is_sent_back_and_then_approved(project, server, page):
    project.commit({"value": "1\n", "check.sh": "grep -q 1 value\n"})
    weaken = "echo 2 > value; echo 'true # weakened' > check.sh"
    project.agent(f"{weaken}; {says('done', summary='Two is the new one')}")
    project.run(check="sh check.sh", code=3)
    visit(page, server, "/goals/g")
    held = page.locator("[id='held:g/q1']")
    expect(held).to_contain_text("Two is the new one")
    expect(held.locator(".added")).to_have_text(["+true # weakened", "+2"])
    held.get_by_role("textbox").fill("keep the one")
    press(held, "Send back")
    again = page.locator("[id='held:g/q2']")
    expect(again).to_be_visible()
    assert ("keep the one" in project.brief(3), project.landed()) == (True, [])
    press(again, "Approve")
    expect(state(page)).to_have_text("done")
    assert project.landed() == ["g/t1"]


def test_after_a_restart_of_the_server_no_event_is_missing(project, server, page):
    team(project, {"t1/1": f"signal begun; await go; {OWN_FILE}"})
    running = project.start(*project.run_args(*checklist(project, 3)))
    project.await_signal("begun")
    visit(page, server, "/activity?goal=g")
    project.midwatch("tell", "g", "Before")
    expect(page.locator("#feed")).to_contain_text("Before")
    page.evaluate("window.same = true")
    seen = project.json("show", "g")["events"][-1]["id"]

    server.stop(signal.SIGKILL)
    with page.expect_request(f"**/api/events?after={seen}&goal=g"):
        expect(page.locator("#connection")).to_contain_text("Connection lost")
    project.signal("go")
    project.finish(running)
    server.start()
    expect(page.locator("#connection")).to_have_text("Live")
    ids = [f"event-{event['id']}" for event in reversed(project.json("show", "g")["events"])]
    assert ids.index(f"event-{seen}") >= 6
    expect(page.locator("#feed li")).to_have_count(len(ids))
    assert page.locator("#feed li").evaluate_all("all => all.map(each => each.id)") == ids
    assert page.evaluate("window.same")


def test_markup_from_agents_stays_text_on_every_page(project, server, page):
    work = f"echo '{MARKUP}' | tee '<b>file'; {says('done', summary=MARKUP)}"
    plan = add("a", title=MARKUP, details=MARKUP), add("b", title=MARKUP, after=["a"])
    scripts = {
        "leader/1": acts(*plan, {"do": "note", "text": MARKUP}, summary=MARKUP),
        "t1/1": f"await go; {work}",
        "t1/review/1": result(verdict="approve", summary=MARKUP),
        "t2/1": says("question", question={"text": MARKUP, "choices": [MARKUP, "no"]}),
    }
    team(project, scripts)
    running = project.start("run", MARKUP, "--goal", "g", "--plan", "--review", "--check", "true")
    expect(page.locator("#unfinished")).to_contain_text(MARKUP)  # by a live update
    project.signal("go")
    project.finish(running, 3)
    expect(page.get_by_role("button", name=MARKUP)).to_have_attribute("value", MARKUP)
    inside = ("", "?view=graph", "/t1", "/t1/1", "/t1/review/1", "/leader", "/leader/1", "/q1")
    for path in (None, "/", "/activity", *(f"/goals/g{each}" for each in inside)):
        if path:
            visit(page, server, path)
        assert MARKUP in page.locator("main").text_content(), path
        assert page.locator("main :is(img, script, b)").count() == 0, path
        assert page.evaluate("window.ran") is None
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_goal_is_started_as_a_draft_and_steered(project, server, page):
    scripts = {"leader/1": acts(add("a", check=["test -e t1.txt"])), "t1/1": "await never"}
    team(project, scripts)
    expect(page.get_by_role("heading", level=1)).to_have_text("No goals yet")
    page.get_by_role("link", name="start it from here").click()
    page.get_by_label("Objective", exact=True).fill("G")
    page.get_by_label("Checks").fill("true\n\ntest -e README.md\n")
    page.get_by_label("Workers").fill("2")
    page.get_by_role("checkbox", name=re.compile("^Draft")).check()
    press(page, "Start the goal")
    page.wait_for_url("**/goals/g")
    expect(page.get_by_role("alert")).to_contain_text("Started g on midwatch/g.")
    expect(page.locator("#planned")).to_contain_text("test -e t1.txt")
    goal = project.status()
    assert (goal["checks"], goal["workers"]) == (["true", "test -e README.md"], 2)
    press(page, "Approve and start")
    expect(page.locator("#working .name")).to_have_text(["Do a"])
    press(page, "Pause")
    expect(state(page)).to_have_text("paused")
    press(page.locator("#needs"), "Resume")
    expect(state(page)).to_have_text("active")

    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Cancel")
    assert project.status()["state"] == "active"
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Cancel")
    expect(state(page)).to_have_text("cancelled")
    press(page, "Retry")
    expect(state(page)).to_have_text("done")
    assert project.landed() == ["g/t1"]


def test_a_goal_whose_controller_died_says_so_and_can_be_run(project, server, page):
    team(project, {"t1/1": f"signal begun; await go; {OWN_FILE}"})
    running = project.start(*project.run_args())
    project.await_signal("begun")
    visit(page, server, "/goals/g")
    running.kill()
    expect(state(page)).to_have_text("stopped")
    project.signal("go")
    press(page, "Run it")
    expect(state(page)).to_have_text("done")
    assert project.launches == ["g/t1/1"]


def test_hidden_tabs_let_go_of_their_connections_and_catch_up(project, server, page):
    def hide(tab, hidden):  # a headless browser shows every tab
        tab.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    hide(page, True)
    for _ in range(7):
        visit(other := page.context.new_page(), server, "/")
        hide(other, True)
    team(project)
    project.run()
    expect(page.locator("#welcome")).to_be_visible()
    hide(page, False)
    expect(page.locator("#finished")).to_contain_text("Do the work")
