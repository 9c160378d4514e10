"""Pull requests, through GitHub's own `gh`."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from midwatch.core.text import one_line
from midwatch.errors import MidwatchError
from midwatch.forge.remotes import Site
from midwatch.git.command import environment

BODY_LIMIT = 65_536
_TIME_LIMIT = 120
_PULL = re.compile(r"https?://([^/]+)/([\w.-]+/[\w.-]+)/pull/(\d+)")
_UNATTENDED = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class GhError(MidwatchError):
    pass


class _Owner(msgspec.Struct, frozen=True):
    login: str = ""


class PullRequest(msgspec.Struct, frozen=True, rename="camel"):
    url: str
    state: str = "OPEN"  # or CLOSED, or MERGED
    head_ref_oid: str = ""
    base_ref_name: str = ""
    is_cross_repository: bool = False
    head_repository_owner: _Owner | None = None


@dataclass(frozen=True)
class GitHub:
    folder: Path
    site: Site | None  # where the pull request goes; without one, gh finds it by the folder
    branch: str
    fork: str | None  # the owner of the branch, if it is in another repository

    @property
    def head(self) -> str:
        return f"{self.fork}:{self.branch}" if self.fork else self.branch

    def why_unusable(self) -> str | None:
        if not shutil.which("gh"):
            return "gh is not installed"
        host = ["--hostname", self.site.host] if self.site else []
        # The first also fails for a stale second account, and the second for a workflow's token.
        for probe in (["auth", "status"], ["api", "user"]):
            with suppress(GhError):
                self._run(*probe, *host)
                return None
        return f"gh is not logged in to {self.site.host if self.site else 'GitHub'}"

    def pull_requests(self) -> list[PullRequest]:
        """Those of this branch, newest first. Anyone's fork may have a branch of the same name."""
        fields = ",".join(PullRequest.__struct_encode_fields__)
        options = ("--head", self.branch, "--state", "all", "--limit", "100", "--json", fields)
        try:
            found = msgspec.json.decode(self._pr("list", *options), type=list[PullRequest])
        except msgspec.DecodeError as error:
            raise GhError(f"gh pr list gave an answer that cannot be read: {error}") from None
        return [each for each in found if self._is_ours(each)]

    def create(self, title: str, body: str, base: str | None, *, draft: bool) -> str:
        options = ["--head", self.head, f"--title={title}", *(["--draft"] if draft else [])]
        with _in_a_file(body) as path:
            said = self._pr(
                "create", *options, "--body-file", path, *(["--base", base] if base else [])
            )
        if not (urls := [word for word in said.split() if word.startswith("http")]):
            raise GhError("gh pr create named no pull request.")
        return urls[-1]

    def update(self, url: str, body: str, base: str | None) -> None:
        """Not with `gh pr edit`, which before 2.82.1 asks for something that GitHub has removed."""
        if not (found := _PULL.fullmatch(url)):
            raise GhError(f"gh named a pull request at an unknown kind of address: {one_line(url)}")
        host, repository, number = found.groups()
        where = [f"repos/{repository}/pulls/{number}", "--hostname", host, "--method", "PATCH"]
        with _in_a_file(body) as path:
            self._run(
                "api",
                *where,
                "--field",
                f"body=@{path}",
                *(["--raw-field", f"base={base}"] if base else []),
            )

    def _is_ours(self, found: PullRequest) -> bool:
        if self.fork is None:
            return not found.is_cross_repository
        return (found.head_repository_owner or _Owner()).login.lower() == self.fork.lower()

    def _pr(self, *args: str) -> str:
        where = ["--repo", f"{self.site.host}/{self.site.path}"] if self.site else []
        return self._run("pr", *args, *where)

    def _run(self, *args: str) -> str:
        name = f"gh {args[0]} {args[1]}"
        env = {
            k: v for k, v in environment().items() if k not in ("CLICOLOR_FORCE", "GH_FORCE_TTY")
        }
        try:
            done = subprocess.run(
                ["gh", *args],
                cwd=self.folder,
                env=env | _UNATTENDED,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise GhError(f"{name} did not finish in {_TIME_LIMIT} seconds.") from None
        if done.returncode:
            raise GhError(f"{name} failed: {one_line(done.stderr.decode(errors='replace'), 600)}")
        return done.stdout.decode(errors="replace")


@contextmanager
def _in_a_file(text: str) -> Iterator[str]:
    with tempfile.NamedTemporaryFile(prefix="midwatch-", suffix=".md") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        yield file.name
