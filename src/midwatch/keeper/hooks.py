"""Running the repository's commit hooks on a candidate, as `git commit` would."""

import shlex

from msgspec.structs import replace

from midwatch.core.jobs import Hooks
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.git import capture
from midwatch.keeper.workspace import Workspace


def run_hooks(hooks: Hooks, workspace: Workspace, time_limit: float) -> CheckRun:
    """The candidate is staged in the worktree. What the hooks make of it is the result."""
    worktree, message = workspace.worktree, workspace.folder.scratch / "COMMIT_EDITMSG"
    message.write_text(hooks.message, encoding="utf-8")
    env = (
        workspace.environment()
        | workspace.worktree.repository.missing_identity
        | {"GIT_EDITOR": ":"}
    )

    candidate = worktree.git.text("write-tree")

    def hook(name: str, *args: str) -> CommandRun:
        argv = ["git", "-c", f"core.hooksPath={hooks.folder}", "hook", "run", "--ignore-missing"]
        run = workspace.shell(shlex.join([*argv, name, "--", *args]), time_limit, env=env)
        return replace(run, command=f"{name} hook")

    def staged() -> str:
        tree = capture.staged(worktree, candidate, workspace.setup_files(), workspace.kept)
        worktree.hand_over()
        return tree

    run, tree = hook("pre-commit"), staged()
    if run.status is Status.FAILED and tree != candidate:  # many fail in order to say "reformatted"
        run, tree = hook("pre-commit"), staged()
    for name, *args in (
        ("prepare-commit-msg", str(message), "message"),
        ("commit-msg", str(message)),
    ):
        if run.status is Status.PASSED:
            run = hook(name, *args)
    return CheckRun([run], tree=tree, message=message.read_text(encoding="utf-8", errors="replace"))
