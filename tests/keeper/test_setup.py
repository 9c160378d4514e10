"""`include` files and what `setup` made reach every worktree and no commit."""

import pytest

pytestmark = pytest.mark.slow

PROGRESS = """; result '{"outcome": "progress"}'"""


def ever_committed(project):
    return set(project.git("log", "--all", "--format=", "--name-only").split())


def test_they_reach_agent_and_check_and_no_commit_even_if_unignored(project):
    project.commit({".gitignore": ".env\n*.key\n", ".worktreeinclude": "# Keys\n*.key\n"})
    project.write({".env": "A=1\n", "conf/a.key": "", "other.txt": ""})
    project.write({".git/hooks/pre-commit": "#!/bin/sh\ngit add -A\n"})
    (project.repo / ".git/hooks/pre-commit").chmod(0o755)
    present = "ls .env conf/a.key conf/made deps/lib && test ! -e other.txt"
    project.agent(
        f"{present} || exit 1; echo '!*' > .gitignore; git add -Af; touch conf/mine" + PROGRESS,
        f"{present} || exit 1; echo B=2 > .env; touch deps/more work",
        config='include = [".env"]\nsetup = "ls .env && mkdir deps && touch deps/lib conf/made"',
    )
    project.run(check=f"{present} && grep A=1 .env")
    own = {"README.md", ".gitignore", ".worktreeinclude"}
    assert (ever_committed(project) - own, len(project.launches)) == ({"conf/mine", "work"}, 2)
    assert (project.repo / ".env").read_text() == "A=1\n"


def test_links_among_included_files(project):
    project.write({"deps/lib/tool": "", "../outside": "theirs"})
    for name, target in (("tool", "lib/tool"), ("broken", "gone"), ("far", "../../outside")):
        (project.repo / "deps" / name).symlink_to(target)
    project.agent("touch work", config='include = ["deps/"]')
    project.run(check="test -L deps/tool -a -L deps/broken && grep theirs deps/far")


def test_setup_runs_again_from_nothing_when_what_it_depends_on_changes(project):
    script = 'basename "$PWD" >> "$SCRATCH/setups"; mkdir deps && cp uv.lock deps\n'
    project.commit({"uv.lock": "1\n", "prepare.sh": script})
    counted = 'grep -c work "$SCRATCH/setups" >> "$SCRATCH/counts"; '
    edits = ["touch source", "echo 2 > uv.lock", "echo >> prepare.sh", "touch more", "touch last"]
    scripts = [counted + edit + PROGRESS * (edit != edits[-1]) for edit in edits]
    check = "cmp uv.lock deps/uv.lock"
    project.agent(*scripts, config='setup = "sh prepare.sh;"')
    project.run("--max-turns", "4", check=check, code=4)
    assert project.lines("setups").count("check-1") == 3
    project.agent(scripts[-1], config='setup = "sh ./prepare.sh"')
    project.run("--max-turns", "5", check=check)
    assert project.lines("counts") == ["1", "1", "2", "3", "4"]


def test_a_candidate_that_breaks_setup_goes_back_to_a_worker_that_can_mend_it(project):
    project.commit({"requirements.txt": "good\n"})
    project.agent(
        "echo bad > requirements.txt",
        "echo good too > requirements.txt",
        config='setup = "grep good requirements.txt || { echo no-$((6*7)); false; }"',
    )
    project.run()
    assert "`setup`" in project.brief(2) and "no-42" in project.brief(2)
    assert (project.landed(), project.on_branch("requirements.txt")) == (["g/t1"], "good too")
