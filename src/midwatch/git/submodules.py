"""Submodules in a worktree, made from the operator's own copies and never from a remote.

`git submodule update` would write to the repository's configuration, and would fetch.
"""

from collections.abc import Iterator
from pathlib import Path
from subprocess import CompletedProcess

from midwatch.git.command import IDENTITY, Git, GitError
from midwatch.git.private import bare_config
from midwatch.system import files


def populate(git: Git, theirs: Path) -> None:
    """Check out each submodule that the checkout `theirs` has initialised."""
    for path, commit in _submodules(git):
        ours, source = Git(git.cwd / path), theirs / path
        if not (source / ".git").exists():
            continue
        if not (ours.cwd / ".git").is_dir():
            files.remove(ours.cwd)
            clone = ("clone", "-q", "--shared", "--no-checkout", str(source), str(ours.cwd))
            Git(git.cwd).run(*clone)
        _reset_settings(ours.cwd / ".git", commit)
        if ours.run("checkout", "-q", "-f", "--detach", commit, allow=None).returncode:
            raise GitError(
                f"The submodule {path} needs the commit {commit[:12]}, which {source} does not "
                "have. Fetch it there: `git submodule update --recursive`."
            )
        ours.run("clean", "-ffdq")
        populate(ours, source)


def rescue(git: Git, theirs: Path, ref: str) -> Iterator[str]:
    """Keep what was changed inside each submodule, at `ref` in the operator's copy of it."""
    for path, commit in _submodules(git):
        ours, source = Git(git.cwd / path, env=IDENTITY), theirs / path
        if not ((ours.cwd / ".git").is_dir() and (source / ".git").exists()):
            continue
        _reset_settings(ours.cwd / ".git", commit)
        yield from rescue(ours, source, ref)
        add(ours, "--all")
        tree = ours.text("write-tree")
        known = Git(source).run(
            "rev-parse", f"{ours.text('rev-parse', 'HEAD')}^{{tree}}", allow=None
        )
        if known.returncode or known.stdout.decode().strip() != tree:
            kept = ours.text("commit-tree", tree, "-p", "HEAD", "-m", f"Edits within {path}")
            taken = Git(source).succeeds("rev-parse", "-q", "--verify", ref)
            name = f"{ref}-{kept[:12]}" if taken else ref
            ours.run("update-ref", name, kept)
            fetch = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--update-shallow")
            Git(source).run(*fetch, str(ours.cwd), f"{name}:{name}")
            ours.run("update-ref", "--no-deref", "HEAD", commit)
            yield (
                f"Edits inside the submodule {path} cannot land, as it is another repository. "
                f"They are kept there, at {name}, and are gone from the worktree."
            )


def add(git: Git, which: str) -> CompletedProcess[bytes]:
    """`git add`, which by itself would run git in each submodule, with the settings found there."""
    paths = [path for path, _ in _submodules(git)]
    if paths:
        git.run("update-index", "--remove", "--", *paths, allow=None)
    inside = [f":(exclude,literal){path}" for path in paths if (git.cwd / path / ".git").exists()]
    return git.run("add", which, "--ignore-errors", "--", *inside, allow=None)


def _reset_settings(git_dir: Path, commit: str) -> None:
    """Remove all that an agent could have put there for Midwatch's git to obey."""
    for name in ("config", "config.worktree", "commondir", "info", "hooks", "index.lock"):
        files.remove(git_dir / name)
    (git_dir / "config").write_text(bare_config(commit))


def uninitialised(git: Git) -> list[str]:
    return [path for path, _ in _submodules(git) if not (git.cwd / path / ".git").exists()]


def _submodules(git: Git) -> list[tuple[str, str]]:
    if not (git.cwd / ".gitmodules").exists():
        return []
    entries = (entry.partition("\t") for entry in git.fields("ls-files", "-z", "--stage"))
    return [(path, about.split()[1]) for about, _, path in entries if about.startswith("160000")]
