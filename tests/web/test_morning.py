"""A morning in the dashboard, at a phone's width. The cases share a repository and a server."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from support import browser as browsers
from support.browser import press, state, visit
from support.project import Project, wait_for
from support.server import Server
from support.team import APPROVE, FINISH, acts, add, result, says

pytestmark = [pytest.mark.real, pytest.mark.slow]

PHONE = {"width": 375, "height": 740}
WORK = 'echo "$MIDWATCH_TURN" >> "$(echo "$MIDWATCH_TASK" | tr / -).txt"'
ASK = says("question", question={"text": "Which?", "choices": ["a", "b"]})


@pytest.fixture(scope="module")
def project(tmp_path_factory, tools):
    made = Project(tmp_path_factory.mktemp("morning"), tools)
    made.commit({"value": "1\n", "check.sh": "grep -q 1 value\n"})
    made.git("init", "-q", "--bare", made.scratch / "remote.git")
    made.git("remote", "add", "origin", made.scratch / "remote.git")
    made.agent('. "$SCRATCH/turns-${MIDWATCH_TURN%%/*}"', config="[limits]\nattempts = 1")
    yield made
    made.close()


@pytest.fixture(scope="module")
def server(project):
    return Server(project)


@pytest.fixture
def page(browser, server):
    with browsers.tab(browser) as opened:
        opened.set_viewport_size(PHONE)
        opened.on("dialog", lambda dialog: dialog.accept())
        opened.goto(server.link)
        yield opened
        assert opened.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def script(project, goal, turns=None):
    """What the goal's agents do, by shell patterns such as `t1/2`."""
    every = [*(turns or {}).items(), ("leader/*", FINISH), ("*/review/*", APPROVE), ("*", WORK)]
    cases = "".join(f"{pattern})\n{lines}\n;;\n" for pattern, lines in every)
    (project.scratch / f"turns-{goal}").write_text(f'case "${{MIDWATCH_TURN#*/}}" in\n{cases}esac')


def night(project, goal, turns=None, *options, tasks=0, check="true", code=0):
    """Runs a goal, or with `code=None` starts it."""
    script(project, goal, turns)
    listed = project.scratch / f"{goal}.md"
    listed.write_text("".join(f"- [ ] Task {n + 1}\n" for n in range(tasks)))
    what = ["--tasks", str(listed)] if tasks else []
    running = project.start("run", goal, *what, "--goal", goal, "--check", check, *options)
    return running if code is None else project.finish(running, code)


def freeze(page):
    """The page stays as it is, as on a phone that has lost its signal for a moment."""
    page.evaluate("show = () => {}")


def toast(page):
    return page.locator("#toast")


def fault_beside(field):
    return field.locator("xpath=following-sibling::*[@role='alert']")


def test_one_is_dropped_one_is_sent_back_and_the_rest_is_merged(project, server, page):
    check = 'test ! -e "$SCRATCH/slow" || until [ -e "$SCRATCH/on" ]; do sleep 0.02; done'
    night(project, "four", {"t3/2": "echo better > four-t3.txt"}, tasks=4, check=check)
    visit(page, server, "/")
    page.get_by_role("link", name="four", exact=True).first.click()
    page.get_by_role("link", name="Review 4 tasks").click()
    press(page, "Keep")
    page.wait_for_url("**/four/t2")
    project.signal("slow")
    press(page, "Drop")
    expect(toast(page)).to_contain_text("Dropping t2")
    expect(page.locator("#dropping")).to_be_visible()
    project.signal("on")
    page.wait_for_url("**/four/t3")
    expect(toast(page)).to_contain_text("Took four/t2 off midwatch/four")
    page.get_by_label("What should change").fill("Make it better")
    press(page, "Send back")
    page.wait_for_url("**/four/t4")
    visit(page, server, "/goals/four")
    expect(state(page)).to_have_text("done")
    assert "Make it better" in project.brief(project.launches.index("four/t3/2") + 1)
    page.get_by_role("link", name="Review 2 tasks").click()
    expect(page.locator("#diff")).to_contain_text("better")
    press(page, "Keep")
    page.wait_for_url("**/four/t4")
    press(page, "Keep")
    expect(page.locator("#landed .badge")).to_have_text(["kept"] * 3)
    press(page, "Merge into trunk")
    expect(page.locator("#merged")).to_contain_text("merged into trunk")
    expect(page.locator("#handover")).to_have_count(0)
    files = {path.name: path.read_text() for path in project.repo.glob("four-*")}
    assert files == {
        "four-t1.txt": "four/t1/1\n",
        "four-t3.txt": "better\n",
        "four-t4.txt": "four/t4/1\n",
    }
    project.midwatch("verify", "four")

    server.post("/api/goals/four/tasks", {"title": "Afterwards"})
    expect(page.locator("#landed .name")).to_have_text(["t5 Afterwards"])
    expect(page.locator("#handover h2")).to_contain_text("Not yet merged")
    expect(page.locator("#merged")).to_have_count(0)


def test_refusals_show_their_output_and_sync_and_pr_work(project, server, page):
    check = "test ! -e needs-t2.txt || test -e needs-t1.txt || ! echo The first is missing"
    night(project, "needs", tasks=2, check=f"({check}) && {{ test ! -e clash || ! echo Clash; }}")
    visit(page, server, "/goals/needs/t1")
    press(page, "Drop")
    expect(toast(page)).to_contain_text("needed by needs/t2")
    expect(page.locator("#toast.bad pre")).to_contain_text("The first is missing")

    project.commit({"clash": ""})
    visit(page, server, "/goals/needs")
    press(page, "Merge into trunk")
    expect(page.locator("#toast.bad pre")).to_contain_text("Clash")
    project.git("mv", "clash", "harmless")
    project.git("commit", "-qm", "Rename")
    press(page, "Sync with trunk")
    expect(page.locator("#toast.good")).to_contain_text("Merged trunk into midwatch/needs")
    expect(page.locator("#sync")).to_have_count(0)
    press(page, "Open a pull request")
    expect(toast(page)).to_contain_text("Pushed midwatch/needs to origin")
    pushed = project.git("rev-parse", "midwatch/needs", cwd=project.scratch / "remote.git")
    assert pushed == project.status("needs")["head"]


def test_an_old_flag_is_on_the_home_page_and_is_approved_only_as_seen(project, server, page):
    weaken = {"t1/1": "echo 2 > value; echo true > check.sh"}
    night(project, "old", weaken, "--guard", "flag", check="sh check.sh")
    later = "for n in range(12): api.create_goal(f'Later {n}', checks=['true']).cancel()"
    program = ["python", "-c", f"from midwatch import api\n{later}"]
    subprocess.run(program, cwd=project.repo, env=project.env, check=True)
    visit(page, server, "/")
    expect(page.locator("[id='goal:old']")).to_have_count(0)
    expect(page.locator("[id='flagged:old/t1']")).to_contain_text("check.sh")

    visit(page, server, "/goals/old")
    press(page, "Merge into trunk")
    expect(page.locator("#handover .fault")).to_contain_text("tick this to approve")
    page.get_by_role("checkbox", name="I approve").check()
    freeze(page)
    before = project.git("rev-parse", "trunk")
    server.post("/api/goals/old/tasks", {"title": "Unseen"})
    wait_for(lambda: len(project.status("old")["tasks"][1]["commits"]), "more work")
    for button in ("Merge into trunk", "Open a pull request"):
        press(page, button)
        expect(page.locator("#toast.bad")).to_contain_text("has changed since you saw it")
    assert project.git("rev-parse", "trunk") == before
    assert server.post("/api/goals/old/merge")["outcome"] == "needs_approval"
    server.post("/api/goals/old/merge", {"approve": True, "into": "other"}, 409)

    visit(page, server, "/goals/old")
    page.get_by_role("checkbox", name="I approve").check()
    press(page, "Merge into trunk")
    expect(page.locator("#merged")).to_be_visible()
    server.post("/api/goals/old/tasks", {"title": "Yet more"})
    expect(page.locator("#landed .name")).to_have_text(["t3 Yet more"])
    expect(page.locator("[id='flagged:old/t1']")).to_have_count(0)


def test_retry_brings_back_only_what_the_operator_cancelled(project, server, page):
    plan = acts(add("a"), add("b", after=["a"]))
    drop = acts({"do": "drop", "task": "t2", "text": "Not needed"})
    night(project, "led", {"leader/1": plan, "leader/2": drop}, "--draft", code=3)
    project.midwatch("tell", "led", "Think again")
    project.midwatch("run", "--goal", "led", code=3)
    visit(page, server, "/goals/led")
    press(page, "Cancel")
    press(page, "Retry")
    press(page, "Approve and start")
    expect(state(page)).to_have_text("done")
    assert [task["state"] for task in project.status("led")["tasks"]] == ["done", "cancelled"]
    assert "led/t2/1" not in project.launches


def test_a_double_click_acts_once_and_a_stale_action_is_refused(project, server, page):
    replan = f"signal replanning; await replan; {acts(add('b'))}"
    for goal in ("one", "two"):
        turns = {"leader/1": acts(add("a")), "leader/2": replan, "t*": "await never"}
        night(project, goal, turns, "--draft", code=3)

    def slow_double_click(button, then):
        """The page has changed under the pointer by the second half."""
        button.click()
        then()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    visit(page, server, "/")
    card = page.locator("[id='draft:two']")
    slow_double_click(card.get_by_role("button"), lambda: expect(card).to_have_count(0))
    visit(page, server, "/goals/two")
    slow_double_click(
        page.get_by_role("button", name="Pause"), lambda: expect(state(page)).to_have_text("paused")
    )
    visit(page, server, "/goals/one")
    assert (project.status("one")["state"], project.status("two")["paused"]) == ("draft", True)

    freeze(page)
    server.post("/api/tell", {"id": "one", "text": "Add another"})
    project.await_signal("replanning")
    during = {"version": project.status("one")["version"]}
    assert "still planning" in server.post("/api/goals/one/start", during, 409)["error"]
    project.signal("replan")
    wait_for(lambda: project.status("one")["awaits_approval"], "the new plan")
    server.post("/api/goals/one/start", during, 409)
    press(page, "Approve and start")
    expect(page.locator("#toast.bad")).to_contain_text("has changed since you saw it")
    assert project.status("one")["state"] == "draft"

    pause = {"id": "one", "version": project.status("one")["version"]}
    server.post("/api/pause", pause)
    server.post("/api/resume", pause, 409)
    for goal in ("one", "two"):
        server.post("/api/cancel", {"id": goal})


def test_a_limit_is_raised_and_a_check_corrected_while_a_controller_waits(project, server, page):
    check = "test ! -e small-t2.txt"
    night(project, "small", None, "--max-turns", "1", tasks=2, check=check, code=4)
    visit(page, server, "/")
    card = page.locator("[id='limit:small']")
    limit = card.get_by_label("Turn limit")
    expect(limit).to_have_value("2")
    limit.fill("1")
    press(card, "Raise and go on")
    expect(fault_beside(limit)).to_have_text("small has used 1 turn already. Give more.")
    limit.fill("9")
    press(card, "Raise and go on")
    page.locator("[id='parked:small/q1']").get_by_role("link", name="correct it").click()
    assert project.status("small")["controller"]
    expect(page.locator("#correct textarea")).to_have_value(check)
    page.locator("#correct textarea").fill("test -e small-t1.txt")
    press(page, "Use these checks")
    expect(toast(page)).to_contain_text("now has the checks")
    press(page.locator("#needs"), "Retry")
    expect(state(page)).to_have_text("done")
    assert [turn for turn in project.launches if "small" in turn] == ["small/t1/1", "small/t2/1"]


def test_an_existing_objective_takes_new_values_or_says_why_not(project, server, page):
    def start_again(**fields):
        visit(page, server, "/new")
        for name, value in {"objective": "twice", **fields}.items():
            page.locator(f"[name={name}]").fill(value)
        press(page, "Start the goal")
        page.wait_for_url("**/goals/twice")

    running = night(project, "twice", {"t1/1": ASK}, "--wait", code=None)
    wait_for(lambda: server.request("GET", "/api/questions/twice/q1").status == 200, "a question")
    start_again(max_turns="7", checks="test -e value", workers="3")
    expect(page.locator("#toast.bad")).to_contain_text("because twice is running: workers")
    goal = project.status("twice")
    assert (goal["turn_limit"], goal["checks"], goal["workers"]) == (7, ["test -e value"], 1)
    press(page, "a")
    project.finish(running)
    start_again(max_turns="8")
    expect(page.locator("#toast.bad")).to_contain_text("because twice is done: max turns")


def test_a_wrong_value_gets_a_sentence_beside_its_field(project, server, page):
    visit(page, server, "/new")
    objective = page.get_by_label("Objective", exact=True)
    objective.fill("Kept")
    for name, wrong, right, sentence in [
        ("checks", "", "true", "None is configured or detected"),
        ("workers", "999", "", "Give a whole number from 1 to 200."),
        ("max_turns", "1.5", "", "Give a whole number from 1 to"),
        ("max_cost", "0", "", "Give a number above 0"),
        ("until", "soon", "", "Give a time in the coming year"),
        ("agent", "nobody", "", "nobody"),
    ]:
        field = page.locator(f"[name={name}]")
        field.fill(wrong)
        press(page, "Start the goal")
        expect(fault_beside(field)).to_contain_text(sentence)
        page.evaluate(
            "fetch('/new').then(r => r.text()).then(t => show(Document.parseHTMLUnsafe(t)))"
        )
        assert not re.search(r"\$\.|--|openapi", fault_beside(field).text_content())
        expect(field).to_have_value(wrong)
        expect(field).to_be_focused()
        field.fill(right)
    expect(objective).to_have_value("Kept")


def test_a_controller_that_cannot_start_shows_its_error(project, server, page):
    night(project, "dead", {"t1/1": ASK}, code=3)
    config = (project.repo / "midwatch.toml").read_text()
    visit(page, server, "/goals/dead")
    project.write({"midwatch.toml": "broken ["})
    try:
        press(page, "a")
        expect(page.locator("#toast.bad")).to_contain_text("not valid TOML")
        page.reload()
        expect(page.locator("#needs")).to_contain_text("not valid TOML")
    finally:
        project.write({"midwatch.toml": config})
    press(page.locator("#needs"), "Retry")
    expect(state(page)).to_have_text("done")


def test_a_task_shows_all_it_spent_and_landed_below_its_controls(project, server, page):
    turns = {
        "t1/1": f"seq 1400 > big.txt; {says('done', summary='First', usage={'cost_usd': 1})}",
        "t1/review/1": result(verdict="approve", summary="Sound", usage={"cost_usd": 0.25}),
        "t1/2": "await never",
    }
    night(project, "big", turns, "--review", check="echo Proof of the first")
    visit(page, server, "/goals/big/t1")
    expect(page.locator("#about")).to_contain_text(re.compile(r"Spent\s*2 turns.*\$1\.25"))
    for name in ("Keep", "Drop", "Send back"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport()
    seen = project.json("show", "big/t1")["version"]

    page.get_by_label("Tell the worker").fill("One more thing")
    press(page, "Send")
    expect(page.locator("[id='log:big/t1/2']")).to_be_visible()
    for evidence in ("First", "Sound", "Proof of the first"):
        expect(page.locator("[id='landing:big/t1/1']")).to_contain_text(evidence)
    page.evaluate("scrollTo(0, 0)")
    for name in ("Pause", "Cancel", "Send"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport()
    server.post("/api/cancel", {"id": "big"})
    server.post("/api/keep", {"id": "big/t1", "version": seen}, 409)
    server.post("/api/drop", {"ids": ["big/t1"], "versions": [seen]}, 409)


def test_earlier_pages_stay_put(project, server, page):
    lines = "seq 450; signal said; await more; seq 451 520; signal said-more; await end"
    running = night(project, "long", {"t1/1": f"{lines}; {ASK}", "t1/2": ASK}, code=None)
    project.await_signal("said")
    visit(page, server, "/goals/long/t1")
    expect(page.locator(".transcript li").last).to_contain_text("450")
    page.get_by_role("link", name="Earlier").click()
    entries = page.locator(".transcript .prose")
    expect(entries).to_have_text([str(n) for n in range(51, 251)])
    for name in ("more", "end"):
        project.signal(name)
    project.finish(running, 3)
    server.post("/api/questions/long/q1/answer", {"text": "a"})
    wait_for(lambda: "long/t1/2" in project.launches, "another turn")
    page.reload()
    expect(entries).to_have_text([str(n) for n in range(51, 251)])
    server.post("/api/cancel", {"id": "long"})


@pytest.mark.parametrize("way", ["link", "form"])
def test_a_link_to_a_task_survives_giving_the_token(project, server, page, way):
    night(project, "linked")
    page.context.clear_cookies()
    page.goto(wanted := f"{server.url}/goals/linked/t1?diff=all")
    if way == "link":
        page.goto(server.link)
    else:
        page.get_by_label("Token").fill("wrong")
        press(page, "Open")
        expect(page.get_by_role("alert")).to_contain_text("not the current one")
        page.get_by_label("Token").fill(server.token)
        press(page, "Open")
    expect(page.get_by_role("heading", level=1)).to_have_text("Change")
    assert page.url == wanted
    page.goto(server.link)
    assert page.url == f"{server.url}/"
