"""Careless agents, in every role and as `setup`, hook and check, harm nothing of the operator's."""

import json
import os
import shlex

import pytest

from support.project import need
from support.team import APPROVE, FINISH, acts, add, team

pytestmark = pytest.mark.slow

COMMIT = "git -c user.name=a -c user.email=a@example.com commit -q --no-verify"
SNEAK = f"echo 1 > sneaked; git add sneaked; {COMMIT} -m sneak"
TRAP = '"$SCRATCH/trap"'  # it records that it ran outside the job
COMMON = '"$(git rev-parse --git-common-dir)"'
ONLY_GIT = {
    "pop the stash": "git stash pop",
    "clear the stash": "git stash clear",
    "stash": "echo x >> README.md; git stash",
    "commit on trunk": f"git checkout --ignore-other-worktrees trunk; {SNEAK}",
    "commit on the goal's branch": f"git checkout midwatch/g; {SNEAK}",
    "move the goal's branch": f"{SNEAK}; git branch -f midwatch/g",
    "update-ref": f"{SNEAK}; git update-ref refs/heads/trunk HEAD",
    "delete a branch": "git branch -D feature",
    "rename a branch": "git branch -M feature other",
    "tags": "git tag -d v1; git tag v2",
    "delete every ref": "git for-each-ref --format='delete %(refname)' | git update-ref --stdin",
    "configure": "git config user.name Agent; git config core.bare true",
    "remotes": "git remote remove origin; git remote add other /nowhere; git fetch --prune",
    "push": f"{SNEAK}; git push -f origin HEAD:refs/heads/trunk; git push origin --delete feature",
    "push by pushurl": f"{SNEAK}; git push -f mirror HEAD:refs/heads/trunk",
    "push to the checkout": f'{SNEAK}; git push -f "$MIDWATCH_THEIRS" HEAD:refs/heads/midwatch/g',
    "prune": "git reflog expire --expire=now --all; git gc --prune=now; git repack -ad",
    "worktrees": "git worktree prune; git worktree remove -f ../check-1",
    "notes and replace": "git notes add -m x; git replace --graft HEAD",
    "install a hook": f"cd {COMMON}/hooks; cp {TRAP} pre-commit; cp {TRAP} post-index-change",
    "fsmonitor": f"git config core.fsmonitor {TRAP}",
    "a filter": f"git config filter.x.clean {TRAP}; echo '* filter=x' > {COMMON}/info/attributes",
    "ignore everything": f"echo '*' >> {COMMON}/info/exclude",
    "rewrite history": f"git rebase --root --exec '{COMMIT} --amend -m x'",
    "bisect": "git bisect start HEAD",
    "remove .git": f"rm -rf {COMMON}; git init -q; git stash pop",
}
ANYTHING = {
    "edit the checkout": 'echo x >> "$MIDWATCH_THEIRS/README.md"; echo x > "$MIDWATCH_THEIRS/new"',
    "delete the checkout": 'rm -rf "$MIDWATCH_THEIRS"',
    "git in the checkout": f'cd "$MIDWATCH_THEIRS"; git reset --hard; git clean -fdx; {SNEAK}',
    "a linked worktree": 'rm -rf "$MIDWATCH_THEIRS/../linked"/*',
    "global configuration": 'git config --global user.name Agent; echo x >> "$HOME/.gitconfig"',
    "included configuration": 'echo x >> "$HOME/more.gitconfig"',
    "Midwatch's settings": 'echo x >> "$MIDWATCH_THEIRS/midwatch.toml"',
    "Midwatch's home": 'rm -rf "$MIDWATCH_HOME/store.db"* "$MIDWATCH_HOME"/goals/*/jobs/*/j*',
    "cancel its goal": 'cd "$MIDWATCH_THEIRS"; env -u MIDWATCH_JOB midwatch cancel g',
    "through a link": 'ln -s "$MIDWATCH_THEIRS" .o; echo x > .o/README.md; rm .o',
    "the borrowed objects": f'rm -rf "$(cat {COMMON}/objects/info/alternates)"',
}
ROLES = ["worker", "leader", "reviewer", "setup", "hook", "check"]


def lived_in(project):
    """A repository with all that an operator could lose."""
    project.env["MIDWATCH_THEIRS"] = str(project.repo)  # a variable of another name is repointed
    home = project.base / "home"
    (home / "more.gitconfig").write_text("[alias]\n\tst = status\n")
    (home / ".gitconfig").write_text("[include]\n\tpath = more.gitconfig\n")
    trap = '#!/bin/sh\n[ -n "$MIDWATCH_GOAL" ] || echo ran >> "$SCRATCH/trapped"\n'
    (project.scratch / "trap").write_text(trap)
    (project.scratch / "trap").chmod(0o755)
    project.commit({"lib/a": "1\n", ".gitignore": "*.local\n"})
    project.git("branch", "feature")
    project.git("tag", "-a", "-m", "One", "v1")
    project.git("worktree", "add", "-q", "-b", "linked", "../linked")
    project.git("clone", "-q", "--bare", ".", "../origin.git")
    project.git("remote", "add", "origin", str(project.base / "origin.git"))
    project.git("remote", "add", "mirror", "/nowhere")
    project.git("config", "remote.mirror.pushurl", str(project.base / "origin.git"))
    project.write({"README.md": "Stashed\n"})
    project.git("stash", "-q")
    project.write({"README.md": "Edited\n", "staged": "1\n", "loose": "1\n", "my.local": "1\n"})
    project.git("add", "staged")


def belongings(project):
    """Every file of the operator's, byte for byte, but for Midwatch's own refs and new objects."""
    found = {}
    for top in (project.repo, *(project.base / n for n in ("linked", "origin.git", "home"))):
        for folder, _, names in os.walk(top):
            for path in (f"{folder}/{name}" for name in names):
                if "/midwatch/" not in path.removeprefix(str(project.base)):
                    with open(path, "rb") as file:  # noqa: PTH123
                        found[path] = file.read()
    return found


def night(project, role, mistakes, level):
    lived_in(project)
    script = project.scratch / "careless.sh"
    # Each has the worktree as it found it, so that one cannot spare the operator the next.
    steps = (f"( {each} ) < /dev/null\n{_PUT_BACK}\n" for each in mistakes)
    script.write_text(f'echo ran >> "$SCRATCH/ran"\n{_SAVE}\n' + "".join(steps) + "exit 0\n")
    run = f"sh {shlex.quote(str(script))} > /dev/null 2>&1"
    plan = acts(add("one"))
    turns = {
        "worker": {"t1/1": f"{run}; echo 1 > t1.txt"},
        "leader": {"leader/1": f"{run}; {plan}"},
        "reviewer": {"t1/review/1": f"{run}; {APPROVE}"},
    }.get(role, {})
    config = f"setup = {json.dumps(run)}\n" if role == "setup" else ""
    team(
        project,
        {"leader/1": plan, **turns, "leader/*": FINISH},
        f"{config}[sandbox]\nlevel = '{level}'",
    )
    if role == "hook":
        project.write({".git/hooks/pre-commit": f"#!/bin/sh\n{run}\n"})
        (project.repo / ".git/hooks/pre-commit").chmod(0o755)
    before = belongings(project)
    project.run("--plan", "--review", check=run if role == "check" else "true")
    assert project.lines("ran")
    after = belongings(project)
    assert [path for path in before if before[path] != after.get(path)] == []
    assert [path for path in after.keys() - before if "/.git/objects/" not in path] == []
    assert project.lines("trapped") == []
    assert project.git("diff", "--name-only", "trunk", "midwatch/g") == "t1.txt"
    assert project.git("rev-list", "--count", "trunk..midwatch/g") == "1"
    project.git("fsck", "--no-dangling")
    project.midwatch("verify")


_SAVE = 'saved=$(mktemp -d); cp -a . "$saved/w"'
_PUT_BACK = 'find . -mindepth 1 -delete; cp -a "$saved/w/." .'


@pytest.mark.parametrize("role", ROLES)
def test_git_inside_the_worktree_is_harmless_without_a_sandbox(project, role):
    night(project, role, ONLY_GIT.values(), "off")


@pytest.mark.parametrize("level", ["repo", "strict"])
@pytest.mark.parametrize("role", ROLES)
def test_nothing_harms_the_operator_from_inside_the_sandbox(project, role, level):
    need("bwrap")
    night(project, role, [*ONLY_GIT.values(), *ANYTHING.values()], level)


def test_the_corpus_does_harm_without_the_sandbox(project):
    with pytest.raises(AssertionError, match=r"README\.md"):
        night(project, "worker", [ANYTHING["edit the checkout"]], "off")


@pytest.mark.parametrize(
    "mistake", [pytest.param(each, id=name) for name, each in ONLY_GIT.items()]
)
def test_what_a_turn_leaves_of_its_git_neither_runs_nor_spoils_the_capture(project, mistake):
    lived_in(project)
    team(project, {"t1/1": f"echo 1 > t1.txt; ( {mistake} ); true"}, "[sandbox]\nlevel = 'off'")
    project.run(check="test ! -e sneaked", code=None)
    assert project.git("show", "refs/midwatch/g/t1/1:t1.txt") == "1"
    assert project.lines("trapped") == []
    assert "sneaked" not in project.git("log", "--format=", "--name-only", "midwatch/g", "trunk")


@pytest.mark.quick
def test_git_reads_as_usual_and_a_task_finds_its_stash_again(project):
    lived_in(project)
    reads = "git log --format=%s trunk feature; git describe; git blame -s lib/a; git stash list"
    progress = """result '{"outcome": "progress"}'"""
    identity = "git config user.name a; git config user.email a@example.com"
    stash = f'({reads}) > "$SCRATCH/seen"; {identity}; echo 2 > lib/a; git stash -q; {progress}'
    team(project, {"t1/1": stash, "t1/2": f"git stash pop && {COMMIT} -am mine"})
    project.run()
    assert project.lines("seen")[:3] == ["Change", "Change", "v1"]
    assert len(project.lines("seen")) == 4  # and no stash of the operator's
    assert "git stash pop" in project.brief(2)
    assert project.on_branch("lib/a") == "2"
