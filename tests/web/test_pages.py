"""What the pages say, and how they bound long lists."""

import re
import shutil
from html import unescape

import pytest

from support.crowd import multiply
from support.reports import Page
from support.server import Server
from support.team import checklist, says, team

pytestmark = pytest.mark.slow


def html(server, path, status=200):
    reply = server.request("GET", path)
    assert reply.status == status, reply.text
    assert not [name for name in Page(reply.text).attributes if re.match("style|on", name)]
    return reply.text


def ids(kind, text):
    return re.findall(f'id="{kind}[:-]([^"]+)"', text)


def test_a_long_night_fits_and_every_task_can_be_reached(project):
    project.agent(f"touch a; {says('done', usage={'cost_usd': 0.5})}")
    project.run()
    multiply(project, 1_000, 10_000)
    server = Server(project)
    first = html(server, "/goals/g")
    assert len(first) < 120_000
    assert ("Show all 1,000" in first, "Show all 10,000" in first) == (True, True)
    assert "which ends at $5,000.00" in first  # also of the turns that the timeline leaves out
    assert "1,000 landed" in html(server, "/goals/g?turns=all")
    every = [f"g/t{n + 1}" for n in range(1_000)]
    for view, kind, order in (("closed", "tile", every[::-1]), ("graph", "node", every)):
        found, number = [], 1
        while number:
            text = html(server, f"/goals/g?view={view}&page={number}")
            found += ids(kind, text)
            number = number + 1 if f"page={number + 1}#" in text else 0
        assert found == order


def test_a_long_transcript_and_a_long_change_come_in_parts(project):
    project.agent("seq 3000 > numbers; for n in $(seq 250); do echo Line $n; done")
    project.run()
    server = Server(project)
    late, early = html(server, "/goals/g/t1"), html(server, "/goals/g/t1?page=2")
    entries = project.json("logs", "g/t1")["entries"]
    assert ids("entry", early) + ids("entry", late) == [str(n) for n in range(len(entries))]
    assert ("Show more" in late, "+3000<" in late) == (True, False)
    assert 'data-line="3000">+3000<' in html(server, "/goals/g/t1?diff=all")


@pytest.mark.quick
def test_failed_checks_a_parked_task_and_a_limit_are_explained(project):
    project.agent("touch bad", config="[limits]\nattempts = 1")
    project.run(check="test ! -e bad || ! echo It is bad", code=3)
    server = Server(project)
    assert 'id="parked:g/q1"' in html(server, "/")
    assert '<pre tabindex="0">It is bad</pre>' in html(server, "/goals/g/t1/1")
    assert server.request("GET", "/goals/g/q1").headers["location"] == "/goals/g/t1"
    project.midwatch("add", "g", "More")
    project.midwatch("run", "--max-turns", "1", code=None)
    assert 'name="max_turns" value="2"' in html(server, "/goals/g")
    assert "No turn yet" in html(server, "/goals/g/t2")


def test_pages_outlive_the_repository_and_refuse_what_does_not_exist(project):
    team(project)
    project.run()
    shutil.rmtree(project.repo)
    server = Server(project, cwd=project.scratch)
    assert "Cannot read the commits of g/t1" in html(server, "/goals/g/t1")
    assert "No repository is known yet" in html(server, "/new")
    assert "Do the work" in html(server, "/?page=99")
    for path in ("/goals/nope", "/goals/g/t9", "/goals/t1", "/goals/", "/activity?goal=nope"):
        assert "<h1>Not found" in html(server, path, 404)
    for path in ("/?page=0", "/goals/g?view=pie", "/activity?page=" + "9" * 30):
        server.get(path, 422)


def test_older_activity_stays_put_and_every_need_is_on_the_home_page(project):
    team(project, {"*": "true"})
    project.run(*checklist(project, 60), "--max-turns", "1", code=4)
    server = Server(project)
    for number in [*range(2, 61)] * 2:  # for more than a page of events
        server.post("/api/pause", {"id": f"g/t{number}"})
    older = re.search(r'href="(\?upto=\d+&amp;page=2)"', html(server, "/activity"))[1]
    before = ids("event", html(server, f"/activity{unescape(older)}"))
    server.post("/api/pause", {"id": "g"})
    assert before and ids("event", html(server, f"/activity{unescape(older)}")) == before
    needs = html(server, "/").partition('id="unfinished"')[0]
    assert all(f'href="/goals/g/t{number}"' in needs for number in range(2, 61))
