"""Choosing a remote, knowing its place on the web, and pushing to it."""

import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from midwatch.core.text import clip, one_line, some
from midwatch.errors import InputError
from midwatch.git.command import Git, GitError
from midwatch.git.repository import Repository

_SCP = re.compile(r"(?:[^/]*@)?([^/:@]+):(?!//|:)(.+)")
_USER = re.compile(r"(?<=://)[^/\s]*@")
_UNATTENDED = {"SSH_ASKPASS_REQUIRE": "never"}


class Site(NamedTuple):
    """A repository on the web. It holds nothing of the URL's credentials."""

    host: str
    path: str
    scheme: str = "https"

    @classmethod
    def of(cls, url: str) -> "Site | None":
        if scp := _SCP.fullmatch(url):
            url = f"ssh://{scp[1]}/{scp[2]}"
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
        except ValueError:
            return None
        path = parts.path.strip("/").removesuffix(".git")
        if not re.fullmatch(r"\w[\w.-]*", host) or "/" not in path or "@" in path:
            return None
        if parts.scheme in ("http", "https"):
            return cls(f"{host}:{port}" if port else host, path, parts.scheme)
        return cls(_behind_alias(host).removeprefix("ssh."), path)

    @property
    def owner(self) -> str:
        return self.path.split("/")[-2]

    def link(self, head: str, base: str | None) -> str:
        """The page that opens a pull request."""
        home = f"{self.scheme}://{self.host}/{quote(self.path, safe='/%')}"
        if "gitlab" in self.host:
            page = "-/merge_requests/new"
            names = "merge_request[source_branch]", "merge_request[target_branch]"
        elif self.host == "bitbucket.org":
            page, names = "pull-requests/new", ("source", "dest")
        else:
            span = f"{base}...{head}" if base else head
            return f"{home}/compare/{quote(span, safe='/:')}?expand=1"
        query = [(name, value) for name, value in zip(names, (head, base), strict=True) if value]
        return f"{home}/{page}?{urlencode(query)}"


def _behind_alias(host: str) -> str:
    """The host that ssh would use. `-G` prints its configuration, and connects to nothing."""
    if host != "github.com":
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.check_output(
                ["ssh", "-G", host], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10
            )
            if found := re.search(rb"^hostname ([\w.-]+)$", said, re.MULTILINE):
                return found[1].decode()
    return host


@dataclass(frozen=True)
class Remotes:
    repository: Repository
    folder: Path  # a relative URL and the hooks start from here

    @property
    def names(self) -> list[str]:
        keys = (re.fullmatch(r"remote\.(.+)\.url", key) for key in self.repository.config)
        return [key[1] for key in keys if key]

    def choose(self, given: str | None, branch: str | None) -> str:
        """Where to push work that came from `branch`."""
        names, config = self.names, self.repository.config
        if not names:
            raise InputError(
                "This repository has no remote to push to. Add one: `git remote add origin URL`."
            )
        usual = (
            config.get(f"branch.{branch}.pushremote"),
            config.get("remote.pushdefault"),
            "origin",  # before the tracked one, which for a fork is somebody else's
            config.get(f"branch.{branch}.remote"),
            names[0] if len(names) == 1 else None,
        )
        for name in usual if given is None else (given,):
            if name and name in names:
                return name
        wrong = "" if given is None else f"There is no remote {one_line(_USER.sub('', given))!r}. "
        raise InputError(
            f"{wrong}Choose one of {some(names)}, with `midwatch pr --remote NAME` "
            "or `git config remote.pushDefault NAME`."
        )

    def upstream(self, branch: str | None) -> str | None:
        """Where pull requests go: the remote of `gh repo set-default`, or the tracked one."""
        config = self.repository.config
        chosen = [name for name in self.names if config.get(f"remote.{name}.gh-resolved") == "base"]
        tracked = config.get(f"branch.{branch}.remote")
        return next((name for name in (*chosen, tracked) if name in self.names), None)

    def site(self, name: str, *, push: bool = False) -> Site | None:
        rewritten = self.repository.git.text(
            "remote", "get-url", *(["--push"] if push else []), "--", name
        )
        return Site.of(rewritten) or Site.of(self.repository.config[f"remote.{name}.url"])

    def fetch(self, name: str, ref: str, into: str) -> str:
        """The commit of the remote's ref, which then is the ref `into`. No other ref changes."""
        git = Git(self.folder, [], _UNATTENDED)
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--refmap=")
        done = git.run("fetch", *options, "--", name, f"+{ref}:{into}", allow=None)
        if done.returncode:
            said = one_line(_USER.sub("", done.stderr.decode(errors="replace")), 600)
            raise GitError(f"Cannot fetch {ref.removeprefix('refs/heads/')} from {name}: {said}")
        return self.repository.refs(into)[into]

    def delete_merged(self, name: str, branch: str, commit: str) -> None:
        """Only if it is still at that commit. The forge may have deleted it already."""
        git, ref = Git(self.folder, [], _UNATTENDED), f"refs/heads/{branch}"
        if git.text("ls-remote", "--", name, ref).startswith(commit):
            git.run(
                "push", "--no-verify", f"--force-with-lease={ref}:{commit}", "--", name, f":{ref}"
            )

    def push(self, name: str, commit: str, branch: str) -> None:
        """Never by force, and no other ref. The pre-push hook runs: Git LFS uploads in it."""
        hooks = self.repository.config.get("core.hookspath") or self.repository.git_dir / "hooks"
        git = Git(self.folder, ["-c", f"core.hooksPath={hooks}"], _UNATTENDED)
        options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        done = git.run("push", *options, "--", name, f"{commit}:refs/heads/{branch}", allow=None)
        if not done.returncode:
            return
        said = _USER.sub("", (done.stdout + done.stderr).decode(errors="replace")).strip()
        if re.search(r"\[rejected\] \((fetch first|non-fast-forward)\)", said):
            raise GitError(
                f"{branch} on {name} has commits that the goal lacks, and Midwatch never forces a "
                f"push. Merge them into {branch} and push it yourself, or delete that branch on "
                f"{name} and run this again."
            )
        raise GitError(
            f"The push to {name} failed. Midwatch cannot type a password, so `git push` must work "
            f"without one. Fix the cause and run this again. Git said:\n{clip(said, 2_000)}"
        )
