"""A goal's number and its experiments, as the operator sees them."""

import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from midwatch.operations.reading.measures import ExperimentReport
from midwatch.views import experiment_plot
from support.receiver import Receiver
from support.server import Server
from support.team import says, team

IDEA = "<b>Cache</b> `a|b` | all"
RATCHET = '[ratchets.lines]\nminimize = "wc -l < cost"\ntolerance = "2%"\n'


@pytest.fixture
def measured(project):
    script = 'echo "METRIC time=$(cat cost)ms"; echo "METRIC mem=$(cat cost)MB"\n'
    project.commit({"bench.sh": script, "cost": "100\n"})


def test_a_night_of_experiments_reads_as_one_everywhere(project, measured):
    done = says("done", summary=IDEA)
    turns = {f"t{n}/*": f"echo {cost} > cost; {done}" for n, cost in enumerate((80, 140, "x"), 1)}
    with closing(Receiver()) as receiver:
        team(project, turns, f'notify = "{receiver.url}"\n{RATCHET}')
        args = "--minimize", "sh bench.sh", "--target", "50", "--patience", "2"
        limited = project.run(*args, "--max-turns", "1", code=4).stdout
        ended = project.run(*args, "--max-turns", "9", code=4).stdout
    assert "1 of 1 experiment kept" in limited and "Not done" not in limited
    assert "g is done, but missed its target: 1 of 3 experiments kept" in ended
    assert receiver.titles[-1] == "g is done, but missed its target"
    status, markdown = (project.midwatch(verb).stdout for verb in ("status", "report"))
    for text in (ended, status, receiver.bodies[-1]):
        assert "100ms -> 80ms (-20.0%)" in text and "no change" not in text
    assert "mem 80MB" in status and "lines: minimize `wc -l < cost`, 1 at the start" in status
    assert markdown.startswith("**Target missed")
    table = [line for line in markdown.splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", line)) for line in table] == [6] * 5
    assert "+140" in project.midwatch("diff", "g/t2").stdout
    project.midwatch("report", "-o", str(page := project.scratch / "report.html"))
    server = Server(project)
    for html in (page.read_text(), server.request("GET", "/goals/g").text):
        marks = re.findall(r'class="mark (\w+)"[^>]*><title>(t\d)', html)
        assert sorted(marks) == [("kept", "t1"), ("lost", "t2"), ("void", "t3")]
        assert "&lt;b&gt;Cache" in html and "<b>Cache" not in html and "refused</li>" not in html
    assert "which was not kept" in server.request("GET", "/goals/g/t2").text


def test_the_confirmation_is_not_named_while_it_runs_or_afterwards(project, measured):
    wait = 'touch "$SCRATCH/in"; until test -e "$SCRATCH/go"; do sleep 0.05; done'
    confirm = f"test $(cat cost) = 100 || {{ {wait}; }}; cat cost # hidden"
    team(project, {"*": "echo 80 > cost"})
    args = project.run_args("--minimize", "sh bench.sh", "--confirm", confirm, "--target", "80")
    seen = [project.midwatch(*args, "--dry-run", "--json").stdout]
    running = project.start(*args)
    project.await_signal("in")
    seen += [
        project.midwatch("status", "--json").stdout,
        project.midwatch("doctor", "--check", "true").stdout,
    ]
    assert "measuring the second measure" in seen[1] and "`sh bench.sh` gives 100ms" in seen[2]
    project.signal("go")
    seen.append(project.finish(running).stdout)
    verbs = ["report"], ["show", "g"], ["show", "g/t1/1"], ["logs", "g/t1"]
    seen += [project.midwatch(*verb, "--json").stdout for verb in verbs]
    assert not [text for text in seen if "# hidden" in text]


def test_doctor_tries_each_measure(project, measured):
    noisy = 'echo >> "$SCRATCH/runs"; wc -l < "$SCRATCH/runs"'
    project.agent("true", config='[ratchets.words]\nmaximize = "echo none"\n')
    args = "doctor", "--check", "true", "--minimize", "sh bench.sh", "--confirm", noisy
    found = project.json(*args, code=2)["findings"]
    ratchet, exact, second = (each for each in found if each["topic"] == "measure")
    assert ratchet["level"] == "problem" and "$ echo none\nnone" in ratchet["text"]
    assert re.search("gives 100ms, and it repeats exactly.*edits to bench.sh", exact["text"])
    assert second["level"] == "warning" and "varies by 50.0%, so a gain of" in second["text"]


@pytest.mark.parametrize(
    "values",
    [
        [0],
        [5, 5, 5],
        [-3, -4, None, -1],
        [1e-9, 2e-9],
        [1e12, 1e12 + 1],
        [1, 2, 3, 1e90],
        [*range(5_000)],
    ],
    ids=lambda values: str(values[:4]),
)
def test_any_values_fit_the_plot(values):
    start, *rest = values
    measure = SimpleNamespace(start=start, best=start, noise=0, target=None, unit="ms")
    tried = [ExperimentReport("g/t1", 0, "", False, "", start, v, 0, 1, {}, None) for v in rest]
    plot = experiment_plot.plot(SimpleNamespace(measure=measure, tasks=[]), tried)
    labels = [level.label for level in plot.levels]
    assert 2 <= len(labels) == len(set(labels)) <= 8
    assert all(0 <= mark.x <= 100 and 0 <= mark.y <= 100 for mark in plot.marks)
    assert len(plot.marks) == len(rest) or 100 < len(plot.marks) < 600 < len(rest)
    assert ("beyond" in plot.legend) == (1e90 in rest)
