"""Several goals in one repository."""

import shutil

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

# Notes two creations that overlap, and dies once as git does on a half-made worktree.
GIT = """#!/bin/sh
case "$*" in
*"worktree add"*)
    mkdir "$SCRATCH/adding" || echo overlap >> "$SCRATCH/overlaps"
    sleep 0.15; "{git}" "$@"; code=$?; rmdir "$SCRATCH/adding"; exit $code;;
*worktreepath*)
    if mkdir "$SCRATCH/died" 2>/dev/null; then
        echo "fatal: failed to read worktrees/x/commondir: Success" >&2; exit 128
    fi;;
esac
exec "{git}" "$@"
"""


def test_they_create_worktrees_one_at_a_time_and_get_their_own_ports(project):
    project.git("remote", "add", "origin", str(project.base / "nowhere"))
    project.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    config = (project.repo / ".git/config").read_text()
    project.write({"../bin/git": GIT.format(git=shutil.which("git"))})
    (project.base / "bin/git").chmod(0o755)
    env = {"PATH": f"{project.base}/bin:{project.env['PATH']}"}
    project.agent('echo $MIDWATCH_PORT >> "$SCRATCH/ports"; await go; touch work')
    check = 'test -e work || exit 0; echo $MIDWATCH_PORT >> "$SCRATCH/check-ports"; '
    check += 'until [ -e "$SCRATCH/end" ]; do sleep 0.05; done'
    goals, options = "abcd", ("--from", "origin/trunk", "--check", check)
    runs = [project.start("run", "Work", "--goal", goal, *options, env=env) for goal in goals]
    for name, then in (("ports", "go"), ("check-ports", "end")):
        wait_for(lambda name=name: len(project.lines(name)) == len(goals), name)
        firsts = map(int, project.lines(name))
        assert len({first + n for first in firsts for n in range(10)}) == 10 * len(goals)
        project.signal(then)
    for run in runs:
        project.finish(run)
    assert [project.landed(goal) for goal in goals] == [[f"{goal}/t1"] for goal in goals]
    assert project.lines("overlaps") == []
    assert (project.repo / ".git/config").read_text() == config
