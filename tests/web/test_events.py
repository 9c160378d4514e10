import signal
from contextlib import ExitStack
from itertools import islice

import pytest

from midwatch.system.crash import Step
from support.project import wait_for
from support.server import Server, messages

pytestmark = pytest.mark.slow


def events(response):
    for message in messages(response):
        if "event" not in message:
            assert int(message["id"]) == message["data"]["id"]
            yield message["data"]


def log(project, goal, count):
    with project.store() as store, store.transaction(Step.OPERATE):
        for number in range(count):
            store.log(goal, "notice", f"line {number}\n\ndata: forged")


def test_a_stream_resumes_without_a_gap_after_the_server_is_killed(project):
    project.agent("await go; echo x > x")
    server = Server(project)
    with server.open("GET", "/api/events") as response:
        assert response.headers.get_content_type() == "text/event-stream"
        server.launch()
        seen = list(islice(events(response), 2))
        server.stop(signal.SIGKILL)
    project.signal("go")
    wait_for(lambda: project.status()["state"] == "done")
    every = project.json("show", "g")["events"]
    server.start()
    resume = {"Last-Event-ID": str(seen[-1]["id"])}
    with server.open("GET", "/api/events?after=0", headers=resume) as response:
        assert seen + list(islice(events(response), len(every) - 2)) == every


def test_fifty_streams_each_get_a_burst_in_order_and_end_with_the_server(project):
    project.agent("echo x > x")
    project.run()
    server = Server(project)
    last = server.get("/api/goals/g")["events"][-1]["id"]
    with ExitStack() as stack:

        def stream(query):
            return events(stack.enter_context(server.open("GET", f"/api/events?{query}")))

        streams = [stream(f"after={last}") for _ in range(50)]
        only_g = stream(f"goal=G&after={10**12}")  # the id of a store that is gone
        for goal, count in (("other", 1_200), ("g", 1)):
            log(project, goal, count)
        for each in streams:
            assert [e["id"] for e in islice(each, 1_201)] == list(range(last + 1, last + 1_202))
        assert next(only_g)["id"] == last + 1_201
        assert not server.stop().stderr  # a stream that had to be cut off would be logged
        assert not [event for each in (*streams, only_g) for event in each]


def test_a_change_without_an_event_is_announced(project):
    project.agent("signal working; await never")
    controller = project.start(*project.run_args())
    project.await_signal("working")
    server = Server(project)
    with server.open("GET", f"/api/events?after={10**12}") as response:
        stream, changed = messages(response), {"event": "changed", "data": {}}
        assert [next(stream), next(stream)] == [changed] * 2  # on connecting, and the first look
        with project.store() as store, store.transaction(Step.OPERATE):
            store.turns.update(store.turns.get("g/t1/1"), activity="thinking")
        assert next(stream) == changed
        controller.kill()
        assert next(stream) == changed
