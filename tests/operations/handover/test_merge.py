"""`merge` brings in checked work, or leaves the checkout exactly as it was."""

import signal
import subprocess

import pytest

from support.project import need, wait_for
from support.terminal import Terminal

pytestmark = pytest.mark.slow

COUNTED = 'echo ran >> "$SCRATCH/checks"; '


def worked(project, check="true", config=""):
    project.agent("echo work > work.txt; echo more >> README.md", config=config)
    project.run(check=check)
    return project.git("rev-parse", "midwatch/g")


def everything(project):
    git = project.repo / ".git"
    files = [path for path in project.repo.rglob("*") if git not in path.parents]
    files += [git / "index", git / "HEAD", git / "config"]
    contents = {path: path.read_bytes() for path in files if path.is_file()}
    return contents, project.git("for-each-ref"), project.git("worktree", "list")


def stops(project, *args, code=1):
    before = everything(project)
    done = project.midwatch("merge", *args, code=code)
    assert everything(project) == before
    assert not project.status()["merged"]
    return done.stdout + done.stderr


def parents(project):
    return project.git("log", "-1", "--format=%P").split()


@pytest.mark.quick
def test_a_branch_that_has_not_moved_is_fast_forwarded_around_local_edits(project):
    project.commit({"mine.txt": "one\n"})
    head = worked(project, COUNTED + "true")
    checks = project.lines("checks")
    project.write({"mine.txt": "staged\n"})
    project.git("add", "mine.txt")
    project.write({"mine.txt": "edited\n"})
    project.git("config", "merge.autoStash", "true")
    project.git("config", "branch.trunk.mergeOptions", "--squash")
    assert project.json("merge")["outcome"] == "merged"
    assert project.git("rev-parse", "trunk") == head
    assert project.git("status", "--porcelain", "-uno") == "MM mine.txt"
    assert project.lines("checks") == checks
    assert project.json("show")["merged"]
    assert "into trunk" in project.midwatch("status").stdout
    assert project.json("merge")["outcome"] == "already_merged"
    project.midwatch("verify")


@pytest.mark.quick
def test_a_moved_branch_gets_a_merge_that_was_set_up_and_checked_elsewhere(project):
    check = 'echo "$(git rev-parse HEAD) $PWD" >> "$SCRATCH/checks"; test -e made'
    head = worked(project, check, 'setup = "touch made"')
    ours = project.commit({"other.txt": "x\n"})
    assert "was checked" in project.midwatch("merge").stdout
    assert parents(project) == [ours, head]
    commit, folder = project.lines("checks")[-1].split(" ", 1)
    assert commit == project.git("rev-parse", "HEAD")
    assert folder.startswith(str(project.home))
    assert project.git("log", "-1", "--format=%an") == "Midwatch"
    assert project.git("status", "--porcelain") == "?? midwatch.toml"


@pytest.mark.quick
def test_a_merge_that_fails_its_checks_stops(project):
    worked(project, "! cat work.txt other.txt")
    project.commit({"other.txt": "the clash\n"})
    said = stops(project)
    assert "the clash" in said
    assert "midwatch sync g" in said


def test_an_inconclusive_check_is_tried_three_times_and_never_merges(project):
    worked(project, f"if [ -e other.txt ]; then {COUNTED} no-such-program; fi")
    project.commit({"other.txt": "x\n"})
    assert "no-such-program" in stops(project)
    assert len(project.lines("checks")) == 3


def test_only_a_failure_that_both_sides_have_is_excused(project):
    project.commit({"test_old.py": "def test_old():\n    assert False\n"})
    project.agent("echo work > work.txt")
    project.run("--allow-failing", check="pytest -q")
    project.commit(
        {"test_new.py": "import os\ndef test_new(): assert not os.access('work.txt', 0)"}
    )
    assert "test_new" in stops(project)
    project.commit({"test_new.py": "def test_new(): pass"})
    assert project.json("merge")["outcome"] == "merged"


def test_a_conflict_names_its_files_and_sync_fixes_it(project):
    worked(project)
    project.commit({"README.md": "Mine\n"})
    said = stops(project)
    assert "README.md" in said
    assert "midwatch sync g" in said
    assert project.json("merge", code=1)["files"] == ["README.md"]
    project.agent("echo both > README.md")
    project.midwatch("sync", "g")
    project.midwatch("run", "--goal", "g")
    project.midwatch("merge")
    assert (project.repo / "README.md").read_text() == "both\n"


@pytest.mark.parametrize("kind", ["edited", "staged", "untracked", "ignored", "folder"])
def test_a_file_in_the_way_is_named_and_kept(project, kind):
    worked(project)
    project.write({"README.md": "stashed\n"})
    project.git("stash")
    name = {"edited": "README.md", "staged": "README.md", "folder": "work.txt/a"}.get(kind)
    project.write({(name := name or "work.txt"): "precious\n"})
    if kind == "staged":
        project.git("add", name)
    if kind in ("ignored", "folder"):
        project.write({".git/info/exclude": "work.txt\n"})
    assert f"would overwrite your {name}" in stops(project)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("git switch --detach", "detached"),
        ("git switch midwatch/g", "itself"),
        ("git switch --orphan new", "no commits"),
        ("git switch --orphan new && git commit --allow-empty -m x", "no history"),
        ("git merge --no-ff --no-commit midwatch/g", "merge is in progress"),
        ("git commit --allow-empty -m x && ! git rebase -x false HEAD~", "rebase is in progress"),
        ("touch .git/refs/heads/trunk.lock", "trunk.lock"),
        ("git branch -f midwatch/g trunk", "rewrote"),
    ],
)
def test_a_checkout_that_is_not_ready_is_refused(project, command, why):
    worked(project)
    project.git("-c", f"alias.do=!{command}", "do")
    assert why in stops(project, code=2)


def test_a_commit_that_someone_put_on_the_branch_is_left_out(project):
    head = worked(project)
    project.git("switch", "midwatch/g")
    project.commit({"unchecked.txt": "x\n"})
    project.git("switch", "trunk")
    assert "left out" in project.midwatch("merge").stdout
    assert project.git("rev-parse", "HEAD") == head


def test_a_goal_that_landed_nothing(project):
    project.agent("""result '{"outcome": "no_change", "summary": "Fine"}'""")
    project.run()
    assert "nothing to merge" in stops(project, code=0)


def checking(project):
    wait = 'touch "$SCRATCH/in"; until [ -e "$SCRATCH/go" ]; do sleep 0.02; done'
    worked(project, f"if [ -e other.txt ]; then {wait}; fi")
    project.commit({"other.txt": "x\n"})
    process = project.start("merge")
    project.await_signal("in")
    return process


def test_a_branch_that_moves_during_the_check_is_left_alone(project):
    process = checking(project)
    project.git("reset", "--hard", "HEAD~")  # from here git itself would fast-forward
    at = project.git("rev-parse", "HEAD")
    project.signal("go")
    assert "meanwhile" in project.finish(process, code=1).stdout
    assert project.git("rev-parse", "HEAD") == at


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_merge_that_is_ended_during_its_check_leaves_nothing(project, number):
    process = checking(project)
    process.send_signal(number)
    project.finish(process, code=130 if number == signal.SIGINT else -9)
    assert not (project.repo / "work.txt").exists()
    project.signal("go")
    project.midwatch("merge")
    wait_for(lambda: not project.processes())
    project.midwatch("gc")
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_a_running_goal_is_merged_so_far_and_goes_on(project):
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    project.agent(
        "touch one", 'midwatch merge g 2> "$SCRATCH/said"; signal in; await go; touch two'
    )
    process = project.start(*project.run_args("--tasks", "tasks.md"))
    project.await_signal("in")
    assert "refused inside a turn" in project.lines("said")[0]
    assert "not finished, with 1 task open" in project.midwatch("merge").stdout
    project.signal("go")
    project.finish(process)
    assert not project.status()["merged"]
    project.midwatch("merge")
    assert (project.repo / "two").exists()


def test_the_merge_is_signed_or_not_made(project):
    worked(project)
    project.commit({"other.txt": "x\n"})
    key = project.scratch / "key"
    for pair in (("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "true")):
        project.git("config", *pair)
    assert "cannot be signed" in stops(project)
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    project.midwatch("merge")
    assert "SSH SIGNATURE" in project.git("cat-file", "commit", "HEAD")


def flagged(project):
    project.commit({"test.sh": "test -e b\n"})
    project.agent("echo test -e a > test.sh; touch a", config='guard = "flag"')
    project.run(check="sh test.sh")


def test_an_approval_covers_only_what_had_landed(project):
    flagged(project)
    said = stops(project, code=3)
    assert "test.sh" in said
    assert "midwatch merge g --approve" in said
    project.midwatch("merge", "--approve")
    project.agent("echo : > test.sh; rm a", config='guard = "flag"')
    project.midwatch("add", "g", "Again")
    project.midwatch("run")
    listed = project.json("merge", code=3)["flagged"]
    assert [(each["task"], each["needs_approval"]) for each in listed] == [
        ("g/t1", False),
        ("g/t2", True),
    ]


@pytest.mark.parametrize(("key", "code"), [("y", 0), ("n", 3)])
def test_a_terminal_is_asked(project, key, code):
    flagged(project)
    terminal = Terminal(project, "midwatch merge")
    terminal.shows("Approve these changes?")
    assert "midwatch diff g/t1" in terminal.screen
    terminal.press(key, "Enter")
    terminal.shows(f"[exit {code}]")
    assert project.status()["merged"] == (code == 0)


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("step", ["approve", "check_merge", "merge", "record_merge"])
def test_the_same_command_finishes_a_killed_merge(project, side, step):
    project.commit({"test.sh": "test -e b\n"})
    project.agent("echo true > test.sh", config='guard = "flag"')
    project.run(check=f"if [ -e other.txt ]; then {COUNTED} fi; sh test.sh")
    ours = project.commit({"other.txt": "x\n"})
    project.midwatch("merge", "--approve", env={"MIDWATCH_CRASH_AT": f"{side}:{step}"}, code=-9)
    project.midwatch("merge", *["--approve"] * ((side, step) == ("before", "approve")))
    assert parents(project) == [ours, project.git("rev-parse", "midwatch/g")]
    assert project.git("status", "--porcelain", "-uno") == ""
    assert len(project.lines("checks")) == 1 + ((side, step) == ("before", "check_merge"))
    assert project.status()["merged"]


@pytest.mark.parametrize("how", ["midwatch", "git", "squash"])
def test_a_merged_objective_starts_afresh(project, how):
    def run():
        return project.json("run", "Tidy", "--check", "true")["goals"][0]["id"]

    project.agent("echo more >> README.md")
    assert run() == "tidy"
    project.git("switch", "midwatch/tidy")
    assert run() == "tidy"  # to look at it is not to merge it
    project.git("switch", "trunk")
    if how != "midwatch":
        project.git("merge", "--squash" if how == "squash" else "--ff", "midwatch/tidy")
        project.git("commit", "--allow-empty", "-m", "Take it")
    if how != "git":
        project.midwatch("merge")
    assert [run(), run()] == ["tidy-2", "tidy-2"]
    assert len(project.launches) == 2


def test_a_merged_task_file_does_only_its_new_items(project):
    project.agent('echo "$MIDWATCH_TASK_TITLE" >> done.txt')
    for items in ("- [ ] One\n", "- [ ] One\n", "- [ ] One\n- [ ] Two\n"):
        project.write({"tasks.md": items})
        project.midwatch("run", "--tasks", "tasks.md", "--check", "true")
        project.midwatch("merge")
    assert (project.repo / "done.txt").read_text() == "One\nTwo\n"
