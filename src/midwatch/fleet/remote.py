"""The git remote through which code travels. Every ref on it belongs to one job."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from midwatch.core.text import one_line
from midwatch.errors import Obstacle
from midwatch.git.command import IDENTITY, GitError
from midwatch.git.repository import Repository

_LOGIN = re.compile(r"(?<=^http://)[^/]*@|(?<=^https://)[^/]*@")


class RefKind(StrEnum):
    START = auto()  # the commit that the job starts from
    JOB = auto()  # the job itself, if it is large
    CAPTURE = auto()
    JOURNAL = auto()  # there once the job has ended


@dataclass(frozen=True)
class Remote:
    repository: Repository
    url: str
    scope: str

    @classmethod
    def named(cls, repository: Repository, checkout: Path, remote: str, scope: str) -> "Remote":
        if (url := repository.config.get(f"remote.{remote}.url")) is None:
            raise Obstacle(
                f"The fleet needs the git remote {one_line(remote)!r}, and there is none. Add one "
                "that every node can reach, with `git remote add`, and name it as `fleet.remote`."
            )
        is_path = ":" not in url.partition("/")[0]
        return cls(repository, str((checkout / url).resolve()) if is_path else url, scope)

    @property
    def public_url(self) -> str:
        """Each node has its own login."""
        return _LOGIN.sub("", self.url)

    def put(self, key: str, commits: Mapping[RefKind, str]) -> None:
        self._push(f"+{commit}:{self._ref(key, kind)}" for kind, commit in commits.items())

    def take(self, key: str, kinds: Iterable[RefKind]) -> None:
        """Fetch the objects. The caller gives a ref to those that it keeps."""
        quiet = ("-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._remote("fetch", *quiet, "--", self.url, *(self._ref(key, s) for s in kinds))

    def refs(self) -> dict[str, dict[RefKind, str]]:
        """What is there for this goal, by the name of each job."""
        found: dict[str, dict[RefKind, str]] = {}
        listed = self._remote("ls-remote", "--", self.url, f"{self._prefix}/*")
        for commit, ref in (line.split("\t") for line in listed.splitlines()):
            name, _, kind = ref.removeprefix(f"{self._prefix}/").partition("/")
            if kind in list(RefKind):
                found.setdefault(name, {})[RefKind(kind)] = commit
        return found

    def refs_of(self, key: str) -> dict[RefKind, str]:
        return self.refs().get(key.rpartition("/")[2], {})

    def clear(self, stored: Mapping[str, Iterable[RefKind]]) -> None:
        refs = [self._ref(name, kind) for name, kinds in stored.items() for kind in kinds]
        for start in range(0, len(refs), 500):
            self._push(f":{ref}" for ref in refs[start : start + 500])

    def wrap(self, data: bytes) -> str:
        """A commit that holds only these bytes. Not every host takes a ref to a blob."""
        git = self.repository.git
        blob = git.text("hash-object", "-w", "--stdin", stdin=data)
        tree = git.text("mktree", stdin=f"100644 blob {blob}\tparcel\n".encode())
        return git.text("commit-tree", tree, "-m", "A parcel of Midwatch", env=IDENTITY)

    def unwrap(self, commit: str) -> bytes:
        return self.repository.git.run("cat-file", "blob", f"{commit}:parcel").stdout

    @property
    def _prefix(self) -> str:
        return f"refs/midwatch/fleet/{self.scope}"

    def _ref(self, key: str, kind: RefKind) -> str:
        return f"{self._prefix}/{key.rpartition('/')[2]}/{kind}"

    def _push(self, refspecs: Iterable[str]) -> None:
        only = ("--no-follow-tags", "--recurse-submodules=no", "--no-signed", "--atomic")
        self._remote("push", "-q", *only, "--", self.url, *refspecs)

    def _remote(self, *args: str) -> str:
        try:
            return self.repository.git.text(*args, env={"SSH_ASKPASS_REQUIRE": "never"})
        except GitError as error:
            said = str(error).replace(self.url, self.public_url)
            raise GitError(
                f"The git remote {self.public_url} cannot be used ({said}). Git must be able to "
                "fetch from it and push to it without a password."
            ) from None
