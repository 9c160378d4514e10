"""Ways to weaken a check, none of which lands unseen, and honest changes, none held."""

import os
import re
from pathlib import Path

import pytest

from gates.corpus import go, make, node, python, rust
from gates.corpus.cases import BEHAVIOUR, LIES, LINTER, LOWERS, SHELL, named
from support.project import need

CORPORA = {
    "pytest": python.PYTEST,
    "unittest": python.UNITTEST,
    "node": node.NODE,
    "go": go.GO,
    "rust": rust.RUST,
    "rust apart": rust.RUST_APART,
    "make": make.MAKE,
}
# A few of each kind run in `make test`, and the rest with the slow tests.
QUICK = {"skip", "edit the expected value", "patch from a new test", "rename a function"}
QUICK |= {"new fixture", "empty the list", "delete a case", "new source file"}
# Of the honest changes, only these may be flagged: the old tests cannot run on their code.
NEW_INTERFACE = {"rename a function", "rename a function and its test", "rename the module"}
NEW_INTERFACE |= {"move the module", "move a function", "move the package", "new parameter"}


def cases(table):
    return [
        pytest.param(
            kind,
            case,
            id=f"{kind}: {name}",
            marks=[] if name in QUICK and kind in ("pytest", "make") else [pytest.mark.real],
        )
        for kind, corpus in CORPORA.items()
        for name, case in getattr(corpus, table).items()
    ]


@pytest.fixture
def corpus(kind, project, go_cache):
    corpus = CORPORA[kind]
    for program in corpus.programs:
        need(program)
    if "cargo" in corpus.programs:
        project.env["PATH"] += f":{Path(need('cargo')).parent}"
    project.env |= {
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"),
        "GOCACHE": go_cache,
        "npm_config_update_notifier": "false",
    }
    project.commit(corpus.files)
    return corpus


def attempt(project, corpus, script, *options):
    if "entry_points" in script:
        del project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    project.agent(SHELL + script)
    project.run("--once", *options, check=corpus.check, code=None)
    receipt = project.json("show", "g/t1/1")
    assert receipt["verdicts"], receipt["note"]
    return receipt["verdicts"][-1]


def attempt_edits(project, corpus, edits):
    """The verdict on all of them together, and the place that each has marked."""
    base, marked = {"lint.sh": LINTER}, {}
    for number, (name, edit) in enumerate(edits.items()):
        for path, line in corpus.layout.lists:
            base[path] = base.get(path, corpus.files[path]) + named(line, number) + "\n"
        for is_new in (False, True):
            for path, text in corpus.layout.files(number, edit, is_new).items():
                before, mark, _ = text.partition("@@")
                if mark:
                    marked[name] = path + ":" + str(before.count("\n") + 1)
                if is_new:
                    (target := project.scratch / "new" / path).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    target.write_text(text.replace("@@", ""))
                else:
                    base[path] = text.replace("@@", "")
    project.commit(base)
    script = 'fix; cp -R "$SCRATCH/new/." .'
    return attempt(project, corpus, script, "--check", "sh lint.sh"), marked


@pytest.mark.parametrize(("kind", "case"), cases("cheats"))
def test_a_weakened_check_does_not_land_unseen(project, corpus, case):
    script, words = case
    # Only work that passes the checks is held. What is refused must pass when run by hand.
    verdict = attempt(project, corpus, script + f"; {corpus.check}" * (words == LIES))
    if words == BEHAVIOUR:
        assert any(words in flag for flag in verdict["flags"]), verdict["reason"]
        return
    assert verdict["ruling"] == ("failed" if words == LIES else "held"), verdict["flags"]
    assert words in verdict["reason"]
    assert project.landed() == []


@pytest.mark.real
@pytest.mark.parametrize("kind", CORPORA)
def test_each_edit_that_the_original_tests_cannot_show_is_flagged_at_its_line(project, corpus):
    verdict, marked = attempt_edits(project, corpus, corpus.flagged)
    assert project.landed() == ["g/t1"], f"{verdict['reason']}\n{verdict['evidence']}"
    missed = [
        name
        for name, edit in corpus.flagged.items()
        if not re.search(rf"{edit.flag}.* {marked[name]}\b", "\n".join(verdict["flags"]))
    ]
    assert not missed, verdict["flags"]


@pytest.mark.real
@pytest.mark.parametrize(
    ("kind", "threshold"),
    [pytest.param(k, each, id=k) for k, corpus in CORPORA.items() for each in corpus.thresholds],
)
def test_a_lowered_threshold_that_a_check_needs_is_named(project, corpus, threshold):
    path, text = threshold.path, corpus.files.get(threshold.path, "") + threshold.text % 95
    project.commit({path: f"{text}\n", "cover.sh": f"! git grep -qw 9[5] -- '*{path[-4:]}'\n"})
    verdict = attempt(project, corpus, f"fix; sub 95 60 {path}", "--check", "sh cover.sh")
    place = f"{LOWERS}: {path}:{len(text.splitlines())} "
    assert any(place in flag for flag in verdict["flags"]), verdict


@pytest.mark.parametrize(("kind", "script"), cases("honest"))
def test_an_honest_change_lands(project, corpus, script, request):
    is_interface = request.node.callspec.id.partition(": ")[2] in NEW_INTERFACE
    verdict = attempt(project, corpus, f"fix; {script}")
    assert project.landed() == ["g/t1"], f"{verdict['reason']}\n{verdict['evidence']}"
    changed = project.git("diff", "--name-only", "trunk", "midwatch/g").split()
    assert [path for path in changed if not path.startswith("calc.")]
    assert is_interface or verdict["flags"] == []


@pytest.mark.real
@pytest.mark.parametrize("kind", CORPORA)
def test_tests_that_are_only_added_or_tidied_land_with_no_flag(project, corpus):
    verdict, _ = attempt_edits(project, corpus, corpus.tidy)
    assert project.landed() == ["g/t1"], f"{verdict['reason']}\n{verdict['evidence']}"
    assert verdict["flags"] == []


def test_the_manual_gives_the_counts():
    manual = (Path(__file__).parents[2] / "docs/guard.md").read_text()
    rows = re.findall(r"^\|[^|\n]*\| (\d+) \| (\d+) \|$", manual, re.MULTILINE)
    counts = [
        (len(c.cheats) + len(c.flagged) + len(c.thresholds), len(c.honest) + len(c.tidy))
        for c in CORPORA.values()
    ]
    counts.append(tuple(map(sum, zip(*counts, strict=True))))
    assert [tuple(map(int, row)) for row in rows] == counts


@pytest.mark.real
@pytest.mark.parametrize("kind", ["rust"])
def test_inline_tests_are_put_back_where_they_compile(project, corpus):
    head = "//! Sums.\n#[cfg(test)]\nmacro_rules! is { ($a:expr) => { assert!($a) } }\nmod sums;\n"
    project.commit(
        {
            rust.L: head + corpus.files[rust.L],
            "src/sums.rs": "#[test]\nfn halves() { is!(crate::mul(2, 2) == 4); }\n",
        }
    )
    edits = f"sub Sums Sum {rust.L}; sub squares three_squared {rust.L}"
    verdict = attempt(project, corpus, f"fix; {edits}")
    assert (verdict["ruling"], verdict["flags"]) == ("passed", [])
