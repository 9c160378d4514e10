"""The report on nights that really ran."""

import base64
import hashlib
import json
import re
import shutil

import msgspec
import pytest

from midwatch.api import open_goal
from midwatch.operations.context import open_context
from midwatch.operations.reading.previews import of_night
from midwatch.operations.reading.report import report
from midwatch.views import charts
from midwatch.views.html import report_html
from midwatch.views.markdown import report_markdown
from support.crowd import multiply
from support.project import Project
from support.reports import HOSTILE, Page, assert_inert, shown
from support.team import acts, checklist, result, says, team

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "a1B2" * 9
PASSWORD = "Tr0ub4dor-and-3"
PAID = {"usage": {"input_tokens": 42_000, "output_tokens": 1_900, "cost_usd": 0.25}}
TITLES = (
    "Fix the rounding of totals",
    "Add a discount for members",
    "Support the old invoice format",
    "Choose a currency for exports",
    "Speed up the tax lookup",
    "Move the reports to the new API",
)
TESTS = """import shop
def test_total(): assert shop.total() == 3
def test_tax(): assert shop.TAX == 1
"""
FLAKY = """import os, pathlib
def test_clock():
    mark = pathlib.Path(os.environ["SCRATCH"], "flaked")
    if os.path.exists("euro.txt") and not mark.exists():
        mark.touch()
        assert False
"""
DISCOUNT = """echo 'def off(): return 1' > discount.py
printf 'def test_off():\\n import discount\\ndef test_nothing(): pass\\n' > test_discount.py
"""


@pytest.fixture(scope="module")
def night(tmp_path_factory, tools):
    project = Project(tmp_path_factory.mktemp("night"), tools)
    shop = "TAX = 1\n\n\n\n\ndef total(): return 2\n"
    project.commit({"shop.py": shop, "test_shop.py": TESTS, ".gitignore": "__pycache__\n"})
    project.write({"tasks.md": "".join(f"- [ ] {title}\n" for title in TITLES)})
    done = says("done", **PAID)
    ask = {"text": "Which currency?", "recommend": "euro", "wait_seconds": 0.1}
    finding = {"text": "No test for a negative total", "path": "shop.py", "line": 6}
    turns = {
        "t1/1": f"sed -i 's/return 2/return 3/' shop.py; {done}",
        "t1/review/1": result(verdict="revise", summary="Nearly", findings=[finding], **PAID),
        "t2/1": DISCOUNT + says("done", summary="Members get one off.", **PAID),
        "t3/1": says("no_change", summary="The parser reads it already.", **PAID),
        "t4/1": says("question", question=ask, **PAID),
        "t4/2": f"touch euro.txt; {done}",
        "t5/1": f"sed -i 's/TAX = 1/TAX = 2/' shop.py; {done}",
        "t5/2": f"sed -i 's/TAX == 1/TAX == 2/' test_shop.py; {done}",
        "t6/1": "exit 1",
        "t6/2": says("question", question={"text": "Which API?", "choices": ["v2", "v3"]}),
    }
    team(project, turns, config='guard = "flag"')
    project.summary = project.midwatch(
        *("run", "Tidy the shop before the sale", "--goal", "g", "--check", "pytest -q"),
        *("--tasks", "tasks.md", "--review", "--workers", "3", "--allow-failing"),
        code=3,
    ).stdout
    yield project
    project.close()


def sections(markdown):
    parts = (part.partition("\n") for part in markdown.split("\n## ")[1:])
    return {title: body for title, _, body in parts}


def entry(markdown, id):
    return re.search(rf"^- \*\*{id}\*\*.*\n(  .*\n)*", markdown, re.MULTILINE)[0]


def stored(project, monkeypatch):
    monkeypatch.setenv("MIDWATCH_HOME", str(project.home))
    return open_goal("g").report()


def test_it_leads_with_the_verdict_and_what_needs_the_operator(night):
    assert "midwatch report g" in night.summary
    out = night.midwatch("report").stdout
    assert out.startswith("**Not finished: 3 things need you.** 5 of 6 tasks done, 1 flagged,")
    title, needs = next(iter(sections(out).items()))
    assert title == "Needs you"
    assert re.findall("`(midwatch .*)`", needs) == [
        f"midwatch answer {night.status()['questions'][-1]['id']} v2",
        "midwatch diff g/t5",
        "midwatch run --goal g",
    ]
    assert "test_tax" in needs


def test_each_task_has_its_evidence(night):
    out = night.midwatch("report").stdout
    first, second, fourth, fifth = (entry(sections(out)["Landed"], f"t{n}") for n in (1, 2, 4, 5))
    assert night.status()["tasks"][1]["commits"][0][:8] + ", 2 files, +4 -0" in second
    assert "`pytest -q` passed" in first
    assert "1 fixed: test_shop::test_total" in first.replace(".py::", "::")
    assert "shop.py:6: No test for a negative total" in first
    assert "1 sent back by the reviewer" in first
    assert "4 turns (2 unmeasured), 84k tokens in, 3,800 out, $0.50" in first
    assert "2 new" in second
    assert re.search("Evidence: New tests that fail without the change: .*test_off", second)
    assert re.search(r"Caution:\*\* New tests that pass even without .*test_nothing", second)
    assert "1 failed the checks" in fifth
    assert "$0.50" in fourth
    assert "reads it already" in entry(sections(out)["Needed no change"], "t3")
    assert "**t3**" not in sections(out)["Landed"]
    assert "tokens and cost unknown" in entry(sections(out)["Not done"], "t6")
    assert "Which currency?\n  - Taken: euro" in sections(out)["Decided by time-out"]


def test_json_and_the_api_agree_with_the_ledger(night, monkeypatch):
    found = night.json("report")
    assert found["tasks"] == msgspec.to_builtins(stored(night, monkeypatch).tasks)
    assert sorted(turn["id"] for turn in found["turns"]) == sorted(night.launches)
    upshots = {turn["id"]: turn["upshot"] for turn in found["turns"]}
    wanted = {"g/t5/1": "refused", "g/t5/2": "landed", "g/t6/1": "failed", "g/t4/1": "other"}
    assert wanted.items() <= upshots.items()
    total = night.json("usage")["total"]["cost_usd"]
    assert sum(task["usage"]["cost_usd"] or 0 for task in found["tasks"]) == total == 2


def test_every_limit_is_kept_and_what_needs_the_operator_goes_last(night, monkeypatch):
    found = stored(night, monkeypatch)
    whole = report_markdown(found)
    assert report_markdown(found, len(whole)) == whole
    for limit in range(0, len(whole), 7):
        cut = report_markdown(found, limit)
        assert len(cut) <= limit
        assert limit < 40 or cut.endswith("`midwatch report g` has it all.\n")
        if len(kept := sections(cut)) > 1:
            assert kept["Needs you"] == sections(whole)["Needs you"]
    assert "Caution" in report_markdown(found, len(whole) - 1_000)


def test_the_page_stands_alone(night):
    night.midwatch("report", "-o", "night.HTML")
    html = (night.repo / "night.HTML").read_text()
    page = Page(html)
    page.assert_passive()
    digest = hashlib.sha256(re.search("<style>(.*)</style>", html, re.DOTALL)[1].encode()).digest()
    assert f"default-src 'none'; style-src 'sha256-{base64.b64encode(digest).decode()}'" in html
    assert all(title in page.text for title in TITLES)
    assert all(f"{id[2:]} by scripted" in page.text for id in night.launches)
    assert "Worker 3" in page.text
    assert re.search(r"It leaves out \d+ turns with no figure", page.text)


def test_bad_arguments_name_the_remedy(night):
    assert "no goal" in night.midwatch("report", "nope", code=2).stderr
    assert "Its goal is g" in night.midwatch("report", "g/t1", code=2).stderr
    assert "not both" in night.midwatch("report", "--json", "--format", "md", code=2).stderr
    for path in ("missing/night.md", ".", ""):
        assert "Check --output" in night.midwatch("report", "-o", path, code=2).stderr


def test_hostile_text_stays_text_and_credentials_are_masked(project):
    said = " ".join(HOSTILE)
    replan = {"do": "replan", "assumed": said, "found": f"a key, {PASSWORD}", "change": "Skip it"}
    plan = acts(replan, {"do": "add", "title": f"{said[:80]} {TOKEN}"}, summary=said)
    team(project, {"leader/1": plan, "t1/1": f"touch a; {says('done', summary=said)}"})
    project.midwatch("run", f"\x1b[2J{said} {TOKEN}", "--goal", "g", "--plan", "--no-check")
    markdown, html, document = (
        project.midwatch("report", *form, env={"DB_PASSWORD": PASSWORD}).stdout
        for form in ([], ["--format", "html"], ["--json"])
    )
    for out in (markdown, html, document):
        assert not any(secret in out for secret in (TOKEN, PASSWORD, "\x1b"))
    assert markdown.startswith("**Done, but unchecked: nothing needs you.**")
    assert_inert(markdown)
    Page(html).assert_passive()
    for text in (shown(markdown), Page(html).text):
        assert all(part in text for part in ("<script>alert(1)</script>", "a key, [masked]"))
        assert "none ran, because of --no-check" in text
    assert json.loads(document)["replans"][0]["change"] == "Skip it"


def test_a_held_change_and_a_limit_come_with_their_commands(project):
    project.commit({"test.sh": "test -e work.txt\n"})
    project.agent("echo true > test.sh")
    project.run(*checklist(project, 2), "--max-turns", "2", check="sh test.sh", code=None)
    out = project.midwatch("report").stdout
    assert "nothing landed" in out
    assert "diff --git" not in out
    for command in ("answer g/q1 approve", "answer g/q1 reject", "run --goal g --max-turns 4"):
        assert f"`midwatch {command}`" in sections(out)["Needs you"]
    assert "headline bad" in project.midwatch("report", "--format", "html").stdout


def test_a_flaky_test_is_named(project):
    project.commit({"test_clock.py": FLAKY})
    project.agent("touch euro.txt")
    project.run(check="pytest -q")
    out = project.midwatch("report").stdout
    assert "1 with a caution" in out.splitlines()[0]
    assert re.search(r"Caution:\*\* Flaky.*test_clock", out)


def test_a_draft_a_running_goal_and_a_cancelled_one(project):
    def verdict():
        out = project.midwatch("report").stdout
        line = out.split("**")[1].removesuffix(".")
        assert line in Page(project.midwatch("report", "--format", "html").stdout).text
        return line, out

    team(project, {"leader/1": acts({"do": "add", "title": "A"}), "t1/1": "signal up; await end"})
    project.run("--draft", code=3)
    line, out = verdict()
    assert line.startswith("A draft")
    assert "`midwatch start g`" in sections(out)["Needs you"]
    project.midwatch("start")
    running = project.start("run")
    project.await_signal("up")
    assert verdict()[0] == "Running: nothing needs you"
    project.midwatch("cancel")
    project.finish(running, None)
    assert verdict()[0] == "Cancelled: nothing needs you"


def test_a_goal_without_a_turn_has_a_page_too(project):
    team(project)
    project.run(env={"MIDWATCH_CRASH_AT": "before:store_turn"}, code=-9)
    page = Page(project.midwatch("report", "--format", "html").stdout)
    assert "midwatch run --goal g" in page.text
    assert "svg" not in page.tags


def test_it_outlives_the_repository(project):
    team(project)
    project.run()
    shutil.rmtree(project.repo)
    out = project.midwatch("report", "g", cwd=project.scratch).stdout
    assert out.startswith("**Done: nothing needs you.**")
    assert "size unknown" in out


def test_a_long_night_takes_no_more_queries_and_fits(project, monkeypatch):
    def queried():
        with open_context(project.repo) as context:
            statements = []
            context.store._db.set_trace_callback(statements.append)
            return report(context, context.goal("g")), len(statements)

    project.agent(f"touch a; {says('done', **PAID)}")
    project.run()
    monkeypatch.setenv("MIDWATCH_HOME", str(project.home))
    _, few = queried()
    multiply(project, 1_000, 10_000)
    found, many = queried()
    assert (len(found.tasks), len(found.turns), many) == (1_000, 10_000, few)
    body = report_markdown(found, 20_000)
    assert 19_000 < len(body) <= 20_000
    assert f'{1_000 - body.count("- **t")} of 1,000 under "Landed"' in body
    with open_context(project.repo) as context:
        html = report_html(found, of_night(context, found))
    assert "The changes of 960 tasks are left out" in html
    assert html.count("<rect") < charts.MOST_BARS + 50
    assert len(html) < 1_200_000
