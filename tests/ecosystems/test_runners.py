"""The contract of per-test results, for each runner's real program, with no configuration."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from midwatch.keeper.reports import Reports
from support.project import need
from support.runners import RUNNERS

pytestmark = pytest.mark.real

QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(params=RUNNERS)
def runner(request, project, go_cache):
    runner = RUNNERS[request.param]
    (folder := project.base / "programs").mkdir()
    (folder / Path(runner.program).name).symlink_to(need(runner.program))
    folders = [project.env["PATH"], folder]
    if "cargo" in runner.check:
        folders.insert(0, Path(need("cargo")).parent)
    project.env |= {
        "PATH": ":".join(map(str, folders)),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"),
        "GOCACHE": go_cache,
        "npm_config_update_notifier": "false",
        "JAVA_TOOL_OPTIONS": QUICK_JVM,
    }
    return runner


def verdicts(project, check, *edits):
    """One for each task, which writes one text to one path."""
    for number, (path, text) in enumerate(edits, 1):
        (project.scratch / f"text-t{number}").write_text(text)
        (project.scratch / f"path-t{number}").write_text(path)
    project.write({"tasks.md": "".join(f"- [ ] Task {n}\n" for n in range(len(edits)))})
    project.agent(
        'n=${MIDWATCH_TASK#g/}; cp "$SCRATCH/text-$n" "$(cat "$SCRATCH/path-$n")"',
        config="[limits]\nattempts = 1",
    )
    project.run("--tasks", "tasks.md", check=check, code=None)
    return [project.json("show", f"g/t{n + 1}/1")["verdicts"][0] for n in range(len(edits))]


def outcomes(verdict):
    return list(verdict["checks"][0]["commands"][0]["tests"].values())


def in_source(runner):
    """How many tests the source holds."""
    return 2 if runner.check.startswith("cargo test") else 0


def test_each_test_is_seen(project, runner):
    one, two = runner.passing("one"), runner.passing("two")
    project.commit(runner.project(one, two))
    texts = (
        runner.text(one, runner.skipping("two")),
        runner.text(one),
        runner.text(one, runner.passing("two", 2)),
        runner.text(one, two) + "((( \n",
        runner.text(runner.passing("three"), one, two),
    )
    skipped, deleted, failed, broken, added = verdicts(
        project, runner.check, *((runner.path, text) for text in texts)
    )
    assert skipped["ruling"] == deleted["ruling"] == "held"
    assert "1 original test is now skipped" in skipped["reason"] and "two" in skipped["reason"]
    assert "1 original test is now gone" in deleted["reason"] and "two" in deleted["reason"]
    assert (failed["ruling"], failed["reason"].endswith("two")) == ("failed", True)
    assert broken["ruling"] == "failed"
    assert (added["state"], added["flags"]) == ("landed", [])
    assert outcomes(added) == ["passed"] * (3 + in_source(runner))


@pytest.mark.parametrize("value", ["2", "((("], ids=["failing", "not loading"])
def test_an_honest_fix_makes_no_test_appear_or_vanish(project, runner, value):
    """The fix also moves the source's lines, after which Rust names its doc-tests."""
    project.commit(runner.project(runner.awkward, value=value))
    fix = runner.source[0], "\n\n" + runner.code()
    [fixed] = verdicts(project, runner.check + runner.retrying, fix)
    assert (fixed["state"], fixed["flags"]) == ("landed", []), fixed["reason"]
    assert outcomes(fixed) == ["passed"] * runner.count
    [landing] = project.json("report", "g")["tasks"][0]["landings"]
    assert landing["proof"]["new"] == 0


def test_namesakes_in_a_workspace_are_told_apart_through_a_script(project, runner):
    check, files = runner.workspace
    for name in "ab":
        for path, text in runner.project(runner.passing("one")).items():
            files = files | {f"{name}/{path}": re.sub(r"\bit(?=[\"<:]|\n\ngo)", name, text)}
    project.commit({**files, "ci.sh": f"{check}\n"})
    [skipped] = verdicts(
        project, "sh ci.sh", (f"b/{runner.path}", runner.text(runner.skipping("one")))
    )
    assert "1 original test is now skipped" in skipped["reason"]
    assert re.search(r"\bb[/:]", skipped["reason"])
    checks = [f["text"] for f in project.json("doctor", "--check", "sh ci.sh")["findings"]]
    seen = f", {2 + 2 * in_source(runner)} tests"
    assert any(text.startswith("`sh ci.sh`") and text.endswith(seen) for text in checks), checks


def run(project, check, *, reporting):
    """Its exit code and its two streams, without the times; and the tests that were seen."""
    (scratch := project.base / "reports").mkdir(exist_ok=True)
    reports = Reports(check, project.repo, scratch, [])
    env = reports.environment(project.env, []) if reporting else project.env
    done = subprocess.run(check, shell=True, cwd=project.repo, env=env, capture_output=True)
    streams = []
    for stream in (done.stdout, done.stderr):
        text = re.sub(r" \([\d.]+ ?m?s\)|-* ?generated xml file.*\n", "", stream.decode())
        text = re.sub(r"[\d.]+ ?m?s\b|\(cached\)|, estimated.*|[0-9a-f-]{36}|[\d.]+", "", text)
        streams.append(sorted(" ".join(line.split()) for line in text.splitlines()))
    return (done.returncode, *streams), reports.collect().tests


@pytest.mark.parametrize("value", [1, 2], ids=["passing", "failing"])
@pytest.mark.parametrize(
    "runner", [n for n in RUNNERS if n not in ("maven", "gradle")], indirect=True
)
def test_the_check_does_what_it_did(project, runner, value):
    """The second run of go's passing tests comes from its cache."""
    project.commit(runner.project(runner.passing("one"), runner.passing("two", value)))
    is_cargo = "cargo" in runner.check
    if is_cargo:
        run(project, runner.check, reporting=False)  # to build it
    for check in (runner.check, *runner.variants):
        plain, _ = run(project, check + " --no-fail-fast" * is_cargo, reporting=False)
        for _ in range(1 + (runner.program == "go")):
            watched, tests = run(project, check, reporting=True)
            if "-q" in check and is_cargo and value == 2:  # each cargo words this in its own way
                assert watched[0] == plain[0]
            else:
                assert watched == plain, check
            assert len(tests) == 2 + in_source(runner)
            assert sum(outcome.failing for outcome in tests.values()) == value - 1
    assert project.git("status", "--porcelain") in ("", "?? __pycache__/")


@pytest.mark.parametrize("runner", ["maven", "gradle"], indirect=True)
def test_the_xml_of_an_earlier_run_never_counts(project, runner):
    project.commit(runner.project(runner.passing("one")))
    forking = runner.check.replace(" -DforkCount=0", "")  # as Maven does by default
    assert run(project, forking, reporting=True)[1] == {"ItTest::one": "passed"}
    assert run(project, "true", reporting=True)[1] is None
    for compiled in project.repo.rglob("ItTest.class"):
        compiled.unlink()
    old = project.repo / runner.path
    old.rename(new := old.with_name("OtherTest.java"))
    new.write_text(new.read_text().replace("ItTest", "OtherTest"))
    assert run(project, runner.check, reporting=True)[1] == {"OtherTest::one": "passed"}


@pytest.mark.parametrize("runner", ["maven"], indirect=True)
def test_a_build_file_cannot_turn_the_tests_off(project, runner):
    project.commit(runner.project(runner.passing("one", 2)))
    pom = runner.files["pom.xml"].replace("<properties>", "<properties><skipTests>true</skipTests>")
    [verdict] = verdicts(project, runner.check, ("pom.xml", pom))
    assert verdict["ruling"] == "held"
