"""Only an agent's real change lands, and no part of it is dropped without a word."""

from pathlib import Path

import pytest

from support.team import checklist, says, team

pytestmark = pytest.mark.slow

FILES = {"lib/a": "1\n", "docs/b": "1\n", ".gitignore": "*.local\nnode_modules/\n"}
COMMIT = "git -c user.name=a -c user.email=a@example.com commit -q"


def landed(project):
    return (
        project.git("diff", "--name-status", "trunk", "midwatch/g").replace("\t", " ").splitlines()
    )


@pytest.mark.parametrize(
    "mistake",
    [
        pytest.param("git sparse-checkout set lib", marks=pytest.mark.quick),
        "git sparse-checkout set --sparse-index lib",
        "git clone -q . copy",
        'git clone -q "$MIDWATCH_THEIRS" lib/copy; git add -A',
        "git worktree add -q .trees/mine",
        'ln -s "$MIDWATCH_THEIRS/node_modules" node_modules',
        'ln -s "$MIDWATCH_THEIRS/my.local" lib/settings',
        'ln -s "$PWD/lib" absolute',
        "mkdir node_modules; touch node_modules/x; git add -Af",
    ],
)
def test_only_the_real_change_lands(project, mistake):
    project.commit(FILES)
    project.write({"node_modules/x": "", "my.local": ""})
    project.agent(f"echo 2 > lib/a; {mistake}")
    project.run(env={"MIDWATCH_THEIRS": str(project.repo)})
    assert (landed(project), len(project.launches)) == (["M lib/a"], 1)


def test_a_link_within_the_repository_and_a_deletion_beside_a_sparse_checkout_land(project):
    project.commit(FILES)
    project.agent("git sparse-checkout set lib; rm lib/a; ln -s ../README.md lib/readme")
    project.run()
    assert landed(project) == ["D lib/a", "A lib/readme"]


def test_work_done_in_a_nested_worktree_is_kept_and_the_worker_told_where(project):
    project.commit(FILES)
    project.agent("git worktree add -q mine; echo 2 > mine/lib/a", "echo 2 > lib/a")
    project.run()
    [kept] = project.home.glob("goals/g/kept-*/mine")
    assert str(kept) in project.brief(2)
    assert (kept / "lib/a").read_text() == "2\n"


@pytest.mark.parametrize(
    ("mistake", "undone"),
    [
        ("git checkout -q trunk", False),
        (f"git checkout -q -b mine trunk; {COMMIT} --allow-empty -m x", False),
        ("git reset -q --hard HEAD~", False),
        ("git reset -q --soft HEAD~", False),
        (f"{COMMIT} --amend -m other", False),
        ("git revert -n HEAD", True),
    ],
)
def test_checking_out_another_commit_does_not_undo_what_has_landed(project, mistake, undone):
    team(project, {"t2/1": f"await moved; {mistake}; echo 1 > t2.txt"})
    project.run(*checklist(project, 2), "--once")
    start = project.git("rev-parse", "trunk")
    project.commit({"theirs": "1\n"})
    project.signal("moved")
    project.midwatch("run")
    files = project.git("diff", "--name-only", start, "midwatch/g").split()
    assert files == (["t2.txt"] if undone else ["t1.txt", "t2.txt"])


def test_an_ignored_file_that_was_added_on_purpose_lands(project):
    project.commit(FILES)
    project.agent("touch sample.local other.local; git add -f sample.local")
    project.run()
    assert landed(project) == ["A sample.local"]


@pytest.mark.parametrize("turn", ["true", "touch old.txt; git add -A"])
def test_a_file_older_than_its_text_attribute_is_no_change(project, turn):
    project.commit({"old.txt": "a\r\nb\r\n"})
    project.commit({".gitattributes": "*.txt text\n"})
    project.agent(f"{turn}; {says('no_change', summary='Fine')}")
    project.run()
    assert (landed(project), len(project.launches)) == ([], 1)


def test_an_edit_to_such_a_file_lands(project):
    project.commit({"old.txt": "a\r\nb\r\n", "other.txt": "a\r\n"})
    project.commit({".gitattributes": "*.txt text\n"})
    project.agent("touch other.txt; echo c >> old.txt")
    project.run()
    assert landed(project) == ["M old.txt"]


def test_a_file_that_git_cannot_add_is_kept_and_named_and_the_rest_does_not_land(project):
    project.commit({".gitattributes": "*.ps1 working-tree-encoding=UTF-16\n"})
    project.agent("echo 1 > a; echo odd > b.ps1; echo 1 > c", config="[limits]\nattempts = 1")
    project.run(code=3)
    note = project.json("show", "g/t1/1")["note"]
    assert "git cannot add b.ps1" in note and "BOM" in note
    assert Path(note.rpartition("kept in ")[2], "b.ps1").read_text() == "odd\n"
    assert project.git("ls-tree", "--name-only", "refs/midwatch/g/t1/1", "a", "c") == "a\nc"
    assert landed(project) == []
    project.midwatch("archive", "g")


@pytest.mark.parametrize(
    "said",
    [
        "fatal: sha1 file 'index.lock' write error. Out of diskspace",
        "fatal: unable to write loose object file: No space left on device",
        "error: unable to create temporary file: Disk quota exceeded",
    ],
    ids=["index", "object", "quota"],
)
def test_a_disk_that_is_full_during_the_capture_costs_no_turn(project, said):
    (folder := project.base / "programs").mkdir()
    (folder / "git").write_text(f"""#!/bin/sh
        case "$*" in
        *" add --all "*) [ ! -e "$SCRATCH/full" ] || exit 128;;
        *" update-index --add "*) rm "$SCRATCH/full" && echo "{said}" >&2 && exit 128;;
        esac
        exec {project.env["PATH"]}/git "$@"
    """)
    (folder / "git").chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    project.agent("touch work; signal full", "true", config="[limits]\nattempts = 1")
    project.run()
    assert (landed(project), project.launches) == (["A work"], ["g/t1/1"])
    assert not (project.scratch / "full").exists()


def test_a_warning_that_names_a_quota_is_no_full_disk(project):
    project.agent("git init -q quota; echo 1 > quota/a")
    project.run()
    assert landed(project) == ["A quota/a"]


def test_deleting_the_whole_worktree_deletes_nothing(project):
    project.agent('rm -rf "$PWD"; true', "touch work")
    project.run()
    assert "The worktree was deleted" in project.brief(2)
    assert landed(project) == ["A work"]
