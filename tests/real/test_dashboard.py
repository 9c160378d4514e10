"""Each real program, watched and steered from the dashboard while its turn runs."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from support import browser as browsers
from support.model_server import Held, Result, Shell
from support.project import wait_for
from support.server import Server

pytestmark = [pytest.mark.real, pytest.mark.slow]

ADVICE = "Indent with tabs, é"


def test_the_transcript_is_live_and_a_message_reaches_the_running_turn(project, agent, model):
    project.write({"midwatch.toml": agent.toml()})
    gate = f"until [ -e {shlex.quote(str(project.scratch / 'go'))} ]; do sleep 1; done"
    first, last = Held(Shell("echo The answer is $((6 * 7)) | tee work.txt")), Held(Result())
    model.script(first, Shell(gate), last)
    controller = project.start(*project.run_args())
    server = Server(project)
    with browsers.chromium() as browser, browsers.tab(browser) as page:
        wait_for(first.asked.is_set, "the first request")
        page.goto(server.link)
        page.goto(f"{server.url}/goals/g/t1")
        expect(page.get_by_text("Live", exact=True)).to_be_attached()
        page.evaluate("window.same = true")
        transcript = page.get_by_role("list", name="Transcript")
        expect(transcript).not_to_contain_text("The answer is")

        first.release()
        expect(transcript).to_contain_text("tee work.txt")
        expect(transcript).to_contain_text("The answer is 42")
        expect(transcript).to_contain_text("do sleep 1")
        wait_for(lambda: agent.processes("sleep"), "the second command")

        page.get_by_label("Tell the worker").fill(ADVICE)
        page.get_by_label("When", exact=True).select_option(label="Into the running turn")
        page.get_by_role("button", name="Send", exact=True).click()
        expect(transcript).to_contain_text("is queued")
        project.signal("go")
        wait_for(last.asked.is_set, "the request after the command")
        assert [request.count(ADVICE) for request in model.requests] == [0, 0, 1]
        assert [each["id"] for each in project.status()["running"]] == ["g/t1/1"]

        last.release()
        project.finish(controller)
        expect(page.get_by_text(re.compile(r"^\+?The answer is 42$"))).to_have_count(2)
        assert page.evaluate("window.same")
    deliveries = project.json("show", "g/t1/1")["deliveries"]
    assert [each["state"] for each in deliveries if not each["prompt"]] == ["accepted"]
    assert project.status()["usage"]["turns"] == 1
    assert project.on_branch("work.txt") == "The answer is 42"
