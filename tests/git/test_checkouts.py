"""The kinds of checkout that a goal may start from."""

import os
import shutil

import pytest

from support.project import need

pytestmark = pytest.mark.slow


def changed(project):
    return project.git("diff", "--name-only", "HEAD", "midwatch/g").split()


def clone(project, *options):
    source, project.repo = project.repo, project.base / "clone"
    project.git("clone", "-q", *options, source.as_uri(), str(project.repo), cwd=source)
    shutil.rmtree(source)


def test_a_shallow_clone_whose_branch_moves_during_a_turn(project):
    project.commit({"second": ""})
    clone(project, "--depth=1")
    project.agent("signal began; await moved; touch work")
    running = project.start(*project.run_args())
    project.await_signal("began")
    project.git("branch", "-f", "midwatch/g", project.commit({"third": ""}))
    project.signal("moved")
    project.finish(running)
    assert changed(project) == ["work"]


@pytest.mark.parametrize("modern", [True, False])
def test_a_sparse_checkout_gives_whole_worktrees_and_stays_sparse(project, modern):
    project.commit({"near/a": "", "far/b": "", "far/c": ""})
    if modern:
        project.git("sparse-checkout", "set", "--sparse-index", "near")
    else:
        project.git("config", "core.sparseCheckout", "true")
        project.write({".git/info/sparse-checkout": "/near/\n"})
        project.git("read-tree", "-mu", "HEAD")
    project.agent("git reset -q --hard; test -e far/c && echo new > far/b")
    project.run(check="test -e far/c")
    assert changed(project) == ["far/b"] and not (project.repo / "far").exists()


def test_from_a_subfolder_everything_runs_at_the_root(project):
    project.commit({"deep/er/file": ""})
    project.agent("touch work")
    project.run(check="test -e README.md", cwd=project.repo / "deep/er")
    assert changed(project) == ["work"]


@pytest.mark.parametrize("bare", [False, True])
def test_a_linked_worktree_gives_its_own_head_settings_and_files(project, bare):
    if bare:
        clone(project, "--bare")
    project.git("worktree", "add", "-q", "../linked")
    project.repo = project.base / "linked"
    project.commit({"feature": ""})
    project.write({".env": ""})
    project.agent("git status && touch work", config='include = [".env"]')
    project.run(check="ls feature .env && git status")
    assert changed(project) == ["work"]


def test_an_agent_that_cannot_write_git_metadata_still_lands(project):
    project.agent('touch "$(git rev-parse --git-dir)/index.lock" work; ! git add work')
    project.run(check="git add -A")
    assert changed(project) == ["work"]


@pytest.mark.real
def test_lfs_files_are_whole_in_worktrees_and_pointers_in_commits(project):
    need("git-lfs")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": os.urandom(5000)})
    project.agent("cat old.bin old.bin > new.bin")
    project.run(check="test $(wc -c < new.bin) = 10000")
    assert changed(project) == ["new.bin"] and "size 10000" in project.on_branch("new.bin")
    project.git("checkout", "-q", "midwatch/g")
    assert (project.repo / "new.bin").read_bytes() == (project.repo / "old.bin").read_bytes() * 2
    assert project.git("status", "--porcelain") == "?? midwatch.toml"
