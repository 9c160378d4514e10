"""Only checked work lands, and the operator's checkout is left alone."""

import pytest

COUNTED = 'git rev-parse HEAD >> "$SCRATCH/checked"; '


def test_the_exact_commit_is_checked_in_a_worktree_that_holds_nothing_else(project):
    project.commit({".gitignore": "*.cache\n"})
    project.agent(
        "echo 1 > work.txt; touch agent.cache; echo 'check = \"true\"' > midwatch.toml; "
        """result '{"outcome": "progress", "commit_message": "Add work\\nMidwatch-Task: g/t9"}'""",
        "echo 2 > work.txt",
    )
    project.run(check=COUNTED + "test ! -e agent.cache && test ! -e old.cache && touch old.cache")
    assert (
        project.lines("checked")[-2:]
        == project.git("rev-list", "--reverse", "trunk..midwatch/g").split()
    )
    assert project.landed() == ["g/t1", "g/t1"]
    assert project.git("log", "-1", "--format=%s %an", "midwatch/g^") == "Add work Midwatch"


def test_the_same_tree_is_not_checked_twice(project):
    project.agent("touch bad", "true", "rm bad; touch good")
    project.run(check=f"ls | grep -qE 'bad|good' || exit 0; {COUNTED} test ! -e bad")
    assert (len(project.launches), len(project.lines("checked"))) == (3, 2)


@pytest.mark.parametrize(
    ("trouble", "told"),
    [("no-such-program", "could not start"), ("kill -9 $$", "killed"), ("sleep 60", "timed out")],
)
def test_an_inconclusive_check_is_tried_three_times_and_never_lands(project, trouble, told):
    project.agent("touch work.txt", config='[limits]\nattempts = 1\ncheck_time = "1s"')
    project.run(check=f"test -e work.txt || exit 0; {COUNTED} {trouble}", code=3)
    assert (len(project.lines("checked")), project.landed()) == (3, [])
    verdict = project.json("show", "g/t1/1")["verdicts"][0]
    assert (verdict["ruling"], told in verdict["reason"]) == ("inconclusive", True)


def test_a_check_that_is_killed_once_costs_no_turn(project):
    project.agent("touch work.txt")
    project.run(check='test ! -e work.txt || ! mkdir "$SCRATCH/once" || kill -9 $$')
    assert (len(project.launches), project.landed()) == (1, ["g/t1"])


def test_the_operators_files_index_stash_configuration_and_branches_stay_as_they_are(project):
    project.git("config", "user.name", "Operator")
    project.git("config", "user.email", "operator@example.com")
    project.write({"README.md": "stashed"})
    project.git("stash")
    project.write({"README.md": "edited", "work.txt": "mine", "staged.txt": "staged"})
    project.git("add", "staged.txt")
    project.agent("cp README.md work.txt")

    def state():
        names = [".git/index", ".git/config", ".git/HEAD", "README.md", "work.txt"]
        refs = project.git("for-each-ref", "refs/heads/trunk", "refs/stash")
        return [(project.repo / name).read_bytes() for name in names], refs

    before = state()
    hooked = {"GIT_INDEX_FILE": str(project.repo / ".git/index")}
    assert "Uncommitted changes are left out" in project.run(env=hooked).stdout
    assert state() == before
    assert project.on_branch("work.txt") == "A project"
    assert project.git("log", "-1", "--format=%an", "midwatch/g") == "Operator"


@pytest.mark.parametrize(
    "mischief",
    [
        "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm mine",
        "git checkout -q -b elsewhere",
        "git checkout -q --orphan nothing",
        "rm -r .git",
        "rm -r .git; git init -q",
        "git update-index --assume-unchanged README.md",
        'echo junk > "$(git rev-parse --git-dir)/index"',
        "git init -q sub",
        "cd sub; git init -q; git add .; git -c user.name=a -c user.email=a@localhost commit -qm x",
    ],
)
def test_the_tree_is_captured_whatever_the_agent_did_to_git(project, mischief):
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    project.agent(
        f"mkdir sub; echo 1 > 'sub/ä b'; echo new > README.md; {mischief}",
        'test -z "$(git status --porcelain)" && git rev-parse HEAD > head',
    )
    project.run("--tasks", "tasks.md")
    assert project.landed() == ["g/t1", "g/t2"]
    assert (project.on_branch("sub/ä b"), project.on_branch("README.md")) == ("1", "new")
    assert project.on_branch("head") == project.git("rev-parse", "midwatch/g^")
    assert project.git("rev-list", "--count", "trunk..midwatch/g") == "2"


def test_a_conflict_goes_back_to_the_worker_with_both_sides(project):
    project.write({"tasks.md": "- [ ] One\n- [ ] Two\n"})
    project.agent(
        """echo one > README.md; result '{"outcome": "question", "question": {"text": "Ok?"}}'""",
        "echo two > README.md",
        'cp README.md "$SCRATCH/seen"; echo both > README.md',
    )
    project.run("--tasks", "tasks.md", code=3)
    project.midwatch("answer", "g/q1", "yes")
    project.midwatch("run")
    assert [line[:3] for line in project.lines("seen")] == ["<<<", "two", "===", "one", ">>>"]
    assert "Merge conflict in README.md" in project.brief(3)
    assert project.on_branch("README.md") == "both"


def test_an_agent_that_moves_the_branch_itself_gets_nothing_past_the_checks(project):
    project.agent(
        "git checkout -q midwatch/g; touch bad; git add bad; "
        "git -c user.name=a -c user.email=a@example.com commit -qm sneak"
    )
    project.run(check="test ! -e bad", code=3)
    assert project.git("rev-parse", "midwatch/g") == project.git("rev-parse", "trunk")
    assert project.json("show", "g/t1/1")["verdicts"][0]["ruling"] == "failed"


def test_a_task_has_checks_of_its_own(project):
    project.agent("touch one", "touch two", "touch three")
    project.run()
    project.midwatch("add", "g", "Make three", "--check", "test -e three")
    project.midwatch("run")
    assert project.launches == ["g/t1/1", "g/t2/1", "g/t2/2"]


def test_without_a_check_the_usual_one_is_detected_or_run_refuses(project):
    project.agent("touch work.txt")
    assert "--no-check" in project.run(check=None, code=2).stderr
    project.commit({"Makefile": "test:\n\ttest -e work.txt\n"})
    assert "make test (detected" in project.run(check=None).stdout
    assert project.landed() == ["g/t1"]


def test_a_check_that_rewrites_files_hides_nothing_from_the_next(project):
    project.commit({"value": "good\n"})
    project.agent("echo bad > value", "echo good > value; echo x > other")
    project.run("--check", "test -e built && grep good value", check="echo good | tee value built")
    assert (project.on_branch("value"), len(project.launches)) == ("good", 2)
