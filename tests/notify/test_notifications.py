"""Notifications, through the real Apprise to a receiver on loopback."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest
from agents.test_agent_errors import HOUR, fails, fake, limited, skip_the_wait, works
from control.test_crashes import crashing, died_at, sides

from midwatch.core.notifications import MOST_TRIES, Note
from midwatch.notify import sender
from midwatch.system.crash import Step
from support.project import wait_for
from support.receiver import SECRET, Receiver
from support.team import OWN_FILE, checklist, says

pytestmark = pytest.mark.slow


@pytest.fixture
def receiver():
    with closing(Receiver()) as made:
        yield made


@pytest.fixture
def other():
    with closing(Receiver()) as made:
        yield made


def notify(*receivers):
    return f"notify = {json.dumps([each.url for each in receivers])}\n"


def asks(text="Which colour?", **more):
    return says("question", question={"text": text, **more})


def senders(project):
    return project.running(sender.__name__)


def test_a_question_and_the_end_are_each_sent_once(project, receiver):
    project.agent(asks(choices=["teal", "red"]), OWN_FILE, config=f'notify = "{receiver.url}"')
    project.run(code=3)
    project.run(code=3)
    assert receiver.bodies == [
        'Which colour?\nChoices: teal | red\nmidwatch answer g/q1 "YOUR ANSWER"'
    ]
    project.midwatch("answer", "g/q1", "teal")
    project.run()
    project.run()
    assert receiver.titles == ["g needs an answer", "g is done"]
    assert "1 of 1 task done in 2 turns" in receiver.bodies[1]
    project.midwatch("add", "g", "More")
    project.run()
    assert receiver.titles[2:] == ["g is done"]


def test_each_limit_is_sent_once_with_a_command_that_lifts_it(project, receiver):
    project.agent(OWN_FILE, config=notify(receiver))
    for _ in range(2):
        project.run(*checklist(project, 3), "--max-turns", "1", code=4)
    [told] = receiver.bodies
    project.midwatch(*told.splitlines()[-1].split()[1:], code=4)
    assert receiver.titles == ["g reached a limit"] * 2
    assert "the limit of 2 turns. 2 of 3 tasks done" in receiver.bodies[1]


@pytest.mark.parametrize("reset", [5 * HOUR, None])
def test_a_rest_is_one_notification_however_many_turns_meet_it(project, receiver, reset):
    together = 'until [ $(wc -l < "$SCRATCH/launches") -ge 3 ]; do sleep 0.02; done; '
    fake(project, together + limited(reset and int(time.time()) + reset), config=notify(receiver))
    run = project.start(*project.run_args(*checklist(project, 3), "--workers", "3"))
    wait_for(lambda: len(project.launches) == 3 and not project.status()["running"])
    run.terminate()
    project.finish(run, 143)
    skip_the_wait(project)
    project.midwatch("run", "--once", "--workers", "1")
    assert (len(project.launches), receiver.titles) == (4, ["g has a waiting agent"])
    assert ("waits until" if reset else "midwatch answer g/q1") in receiver.bodies[0]


@pytest.mark.parametrize(("tasks", "title"), [(2, "g has a waiting agent"), (1, "g is done")])
def test_a_used_quota_is_news_only_with_work_left(project, receiver, tasks, title):
    fake(project, works(), config=notify(receiver), table='quota = {turns = 1, window = "5h"}')
    project.run(*checklist(project, tasks), "--once")
    assert receiver.titles == [title]


def test_an_agent_that_fails_on_every_run_is_reported_once(project, receiver):
    fake(project, fails("No credit", api_error_status=402), config=notify(receiver))
    for _ in range(3):
        project.run("--once", code=None)
    assert (len(project.launches), len(receiver.taken)) == (3, 1)
    assert "cannot work" in receiver.bodies[0]


def test_old_news_is_not_sent_late(project, receiver):
    receiver.status = 500
    project.agent(asks(), OWN_FILE, config=notify(receiver))
    assert "status 500; to be tried again" in project.run(code=3).stdout
    project.midwatch("answer", "g/q1", "teal")
    receiver.status = 200
    project.run()
    assert (receiver.titles, project.status()["undelivered"]) == (["g is done"], [])


def test_a_burst_makes_a_few_messages_that_count_every_question(project, receiver):
    project.agent(asks(), config=notify(receiver))
    project.run(*checklist(project, 60), code=3)
    counts = [1 + int(f"{title} 0 more".split(" more")[0].split()[-1]) for title in receiver.titles]
    assert sum(counts) == 60
    assert len(counts) <= 6
    assert max(map(len, receiver.bodies)) < 2_000


def test_a_failing_destination_is_given_up_and_repeats_no_other(project, receiver, other):
    other.status = 503
    project.agent(OWN_FILE, config=notify(receiver, other))
    printed = ""
    for _ in range(MOST_TRIES):
        printed += "" if "gave up" in printed else project.run().stdout
    project.run()
    assert (receiver.titles, len(other.requests)) == (["g is done"], MOST_TRIES)
    assert "gave up on 1 notification to notify URL 2 (json://)" in printed
    assert "status 503; given up" in project.midwatch("status").stdout
    assert SECRET not in printed


def test_bare_run_sends_what_a_finished_goal_left_to_the_mended_url(project, receiver, other):
    other.status = 404
    project.agent(OWN_FILE, config=notify(other))
    project.run()
    project.agent(asks(), config=notify(receiver))
    project.midwatch("run", "Other work", "--goal", "h", "--no-check", code=3)
    project.midwatch("run", code=3)
    assert receiver.titles == ["h needs an answer", "g is done"]


def test_a_hanging_receiver_holds_up_nothing(project, receiver, other):
    other.answering.clear()
    project.agent(asks(), f"await go; {OWN_FILE}", config=notify(other, receiver))
    run = project.start(*project.run_args(*checklist(project, 2)))
    wait_for(lambda: other.requests and receiver.taken)
    [hanging] = wait_for(lambda: len(found := senders(project)) == 1 and found)
    assert SECRET not in str(hanging.cmdline()) + str(hanging.environ())
    assert "yaml" not in Path(f"/proc/{run.pid}/maps").read_text()  # which Apprise would load
    project.midwatch("answer", "g/q1", "teal")
    project.signal("go")
    wait_for(lambda: "g is done" in receiver.titles)
    assert hanging.is_running()
    project.finish(run)
    assert not senders(project)
    other.answering.set()
    project.run(*checklist(project, 2))
    assert (other.titles.count("g is done"), receiver.titles.count("g is done")) == (1, 1)


def test_an_answer_during_the_last_wait_is_taken_up(project, receiver):
    receiver.answering.clear()
    project.agent(asks(), OWN_FILE, config=notify(receiver))
    run = project.start(*project.run_args())
    wait_for(lambda: receiver.requests)
    project.midwatch("answer", "g/q1", "teal")
    receiver.answering.set()
    project.finish(run)
    assert receiver.titles == ["g needs an answer", "g is done"]


def test_a_sender_has_a_time_limit(receiver, monkeypatch):
    receiver.answering.clear()
    monkeypatch.setattr(sender, "TIME_LIMIT", 1)
    assert sender.Sender([receiver.url], Note("a", "b")).result() == ["no answer in time"]


@pytest.mark.parametrize(
    "point",
    [
        *sides(Step.CLOSE_GOAL, Step.QUEUE_LIMIT, Step.RECORD_SENDING, Step.CLOSE_NOTIFICATION),
        *(f"{point}{nth}" for point in sides(Step.START_SENDER) for nth in ("", ":2")),
    ],
)
def test_a_kill_loses_nothing_and_repeats_only_what_was_not_recorded(project, receiver, point):
    project.agent(OWN_FILE, config=notify(receiver))
    at_limit = Step.QUEUE_LIMIT in point
    args = project.run_args(*checklist(project, 1 + at_limit), "--max-turns", "1")
    died_at(project, project.start(*args, env=crashing(point)), point)
    project.midwatch(*args, code=4 * at_limit)
    wait_for(lambda: not project.processes(), "every process to end")
    times = 2 if point == "before:record_sending" else 1
    assert receiver.titles == ["g reached a limit" if at_limit else "g is done"] * times


def test_text_is_masked_and_stays_text_and_no_url_is_stored(project, receiver):
    receiver.url += "&format=html"
    text = f"<script> [bold] $(rm x) @everyone \x1b[31m hunter2-hunter2 {receiver.url}"
    (project.scratch / "result").write_text(
        json.dumps({"outcome": "question", "question": {"text": text + " long" * 1_000}})
    )
    project.agent('cp "$SCRATCH/result" "$MIDWATCH_RESULT"', config=notify(receiver))
    done = project.run(code=3, env={"MY_TOKEN": "hunter2-hunter2"})
    [body] = receiver.bodies
    body = body.replace("&nbsp;", " ")
    assert body.startswith("&lt;script&gt; [bold] $(rm x) @\u200beveryone [masked] [masked] long")
    assert len(body) < 500
    assert SECRET not in done.stdout + done.stderr
    kept = [*project.home.glob("store.db*"), *project.home.rglob("journal.jsonl")]
    assert not [path for path in kept if SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (f'"nosuch://{SECRET}"', "notify URL 1 (nosuch://) cannot be used"),
        (f'["json://127.0.0.1", "{SECRET}"]', "notify URL 2 cannot be used"),
        (f'"json://127.0.0.1/a, json://127.0.0.1/{SECRET}"', "or a list of them"),
        (json.dumps([f"json://127.0.0.1/{n}" for n in range(11)]), "up to 10 URLs"),
        ("true", "`notify`: expected text in quotes or a list"),
    ],
)
def test_a_bad_url_stops_the_run_and_is_not_quoted(project, value, said):
    project.agent("true", config=f"notify = {value}")
    error = project.run(code=2).stderr
    assert (said in error, SECRET in error, project.home.exists()) == (True, False, False)


def test_apprise_is_needed_only_with_notify(project, receiver):
    (project.scratch / "apprise.py").write_text("raise ImportError")
    env = {"PYTHONPATH": str(project.scratch)}
    project.agent(OWN_FILE, config=notify(receiver))
    assert 'pip install ".[notify]"' in project.run(code=2, env=env).stderr
    project.agent(OWN_FILE, config='notify = ""')
    project.run(env=env | crashing("before:start_sender"))
    project.agent(OWN_FILE, config=notify(receiver))
    project.run()
    assert receiver.requests == []


def test_doctor_sends_only_when_asked(project, receiver, other):
    def levels(*args, code=0):
        found = project.json("doctor", "--check", "true", *args, code=code)["findings"]
        assert SECRET not in str(found)
        return [finding["level"] for finding in found if finding["topic"] == "notify"]

    other.status = 500
    project.agent("true", config=notify(receiver, other))
    assert (levels(), receiver.requests) == (["ok", "ok"], [])
    assert (levels("--notify", code=2), receiver.titles) == (["ok", "problem"], ["a test"])
    project.agent("true")
    assert (levels(), levels("--notify", code=2)) == ([], ["problem"])
