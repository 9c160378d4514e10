"""GitHub as a forge."""

import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.parse import quote

from msgspec import Struct

from midwatch.core.text import one_line, some
from midwatch.forge.forge import (
    CheckState,
    ForgeError,
    LineComment,
    Pull,
    PullState,
    Refused,
    Remark,
    Status,
    unless,
)
from midwatch.forge.gh import Gh
from midwatch.forge.remotes import Site

_T = TypeVar("_T")
_LOG = 1_000_000  # bytes
_ERROR = "##[error]"
_RESULTS = {
    **dict.fromkeys(("success", "neutral", "skipped"), CheckState.PASSED),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), CheckState.FAILED),
}  # One that is cancelled or awaits approval says nothing of the code, and stays pending.
_AGAINST_PUSHES = {
    *("creation", "update", "pull_request", "merge_queue", "workflows", "code_scanning"),
    *("required_status_checks", "required_deployments"),
}


class _User(Struct):
    login: str = "ghost"  # as GitHub calls a deleted account
    type: str = "User"


class _Permissions(Struct):
    pull: bool = False
    push: bool = False


class _Repository(Struct):
    full_name: str
    default_branch: str = ""
    private: bool = False
    archived: bool = False
    permissions: _Permissions | None = None


class _Side(Struct):
    ref: str
    sha: str
    repo: _Repository | None = None


class _Pull(Struct):
    number: int
    html_url: str
    state: str
    head: _Side
    base: _Side
    merged_at: str | None = None
    mergeable: bool | None = None

    def pull(self) -> Pull:
        state = PullState.OPEN if self.state == "open" else PullState.CLOSED
        state = PullState.MERGED if self.merged_at else state
        doubtful = state is PullState.OPEN and not self.mergeable
        return Pull(self.number, self.html_url, state, self.head.sha, self.base.ref, doubtful)


class _Output(Struct):
    title: str | None = None
    summary: str | None = None


class _App(Struct):
    slug: str = ""


class _Run(Struct):
    id: int
    name: str
    output: _Output
    conclusion: str | None = None
    html_url: str | None = None
    app: _App | None = None

    def status(self) -> Status:
        said = "\n".join(filter(None, (self.output.title, self.output.summary)))
        job = str(self.id) if self.app and self.app.slug == "github-actions" else ""
        return Status(self.name, _state(self.conclusion), said, self.html_url or "", job)


class _Runs(Struct):
    check_runs: list[_Run]


class _Status(Struct):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None

    def status(self) -> Status:
        about = self.description or "", self.target_url or ""
        return Status(self.context, _state(self.state), *about)


class _Statuses(Struct):
    statuses: list[_Status]


class _Said(Struct):
    """A comment or a review."""

    id: int
    html_url: str
    body: str | None = None
    user: _User | None = None
    state: str = ""
    created_at: str = ""
    submitted_at: str | None = None

    def remark(self, kind: str, lines: list[LineComment]) -> tuple[str, Remark]:
        """With its time."""
        user = self.user or _User()
        about = self.html_url, user.type == "Bot", self.state == "APPROVED", lines
        remark = Remark(f"{kind} {self.id}", user.login, self.body or "", *about)
        return self.submitted_at or self.created_at, remark


class _OnLine(Struct):
    path: str
    body: str
    pull_request_review_id: int | None = None
    line: int | None = None
    original_line: int | None = None  # all that is left once the line has changed


class _Access(Struct):
    permission: str  # in which a maintainer has "write"


class _Protection(Struct):
    enabled: bool = True


class _Branch(Struct):
    protected: bool  # also by a ruleset, which may well allow a push
    protection: _Protection


class _Rule(Struct):
    type: str
    ruleset_id: int = 0


class _Ruleset(Struct):
    current_user_can_bypass: str = "never"


@dataclass(frozen=True)
class GitHub:
    folder: Path
    site: Site | None  # where the pull request goes; without one, gh finds it by the folder
    fork: str | None  # the owner of the branch, if it is in another repository

    body_limit: ClassVar[int] = 65_536
    login_remedy: ClassVar[str] = "Log in, or set [forge]."

    def why_unusable(self) -> str | None:
        if not shutil.which("gh"):
            return "gh is not installed"
        with suppress(ForgeError):
            if self._gh.is_logged_in():
                return None
        return f"gh is not logged in to {self.site.host if self.site else 'GitHub'}"

    def need_access(self, branch: str) -> None:
        reply = self._gh.request("GET", self._path)
        repository = reply.read(_Repository)
        if repository.archived:
            raise ForgeError(f"{repository.full_name} is archived, and takes no pull request.")
        enough = {"repo"} if repository.private else {"repo", "public_repo"}
        scopes = reply.headers.get("x-oauth-scopes")  # only a classic token has them
        if scopes is not None and not enough & set(scopes.replace(",", " ").split()):
            raise ForgeError(
                "gh's token lacks the scope `repo`. Run `gh auth refresh --scopes repo`, or set a "
                "token that has it."
            )
        if not self.fork:
            self._need_push(repository, branch)
            return
        with unless(404):  # the fork may have another name
            name = f"{self.fork}/{repository.full_name.partition('/')[2]}"
            self._need_push(self._gh.get(f"repos/{quote(name)}", _Repository), branch)

    def pulls(self, branch: str) -> list[Pull]:
        name = self._repository.full_name
        owner = self.fork or name.partition("/")[0]
        found = self._all(f"pulls?state=all&head={_part(f'{owner}:{branch}')}", list[_Pull])

        def is_ours(head: _Side) -> bool:
            """Anyone's fork may have a branch of the same name."""
            home = head.repo.full_name.lower() if head.repo else ""
            is_home = home.startswith(f"{owner.lower()}/") if self.fork else home == name.lower()
            return is_home and head.ref == branch

        return [
            each.pull() for each in sorted(found, key=lambda p: -p.number) if is_ours(each.head)
        ]

    def pull(self, number: int) -> Pull:
        return self._gh.get(f"{self._path}/pulls/{number}", _Pull).pull()

    def open(self, branch: str, base: str | None, title: str, body: str, *, draft: bool) -> Pull:
        fields = {
            "head": f"{self.fork}:{branch}" if self.fork else branch,
            "base": base or self._repository.default_branch,
            "title": title,
            "body": body,
            "draft": draft,
        }
        return self._gh.request("POST", f"{self._home}/pulls", fields).read(_Pull).pull()

    def update(self, number: int, *, body: str | None = None, base: str | None = None) -> None:
        fields = {name: new for name, new in (("body", body), ("base", base)) if new is not None}
        self._gh.request("PATCH", f"{self._home}/pulls/{number}", fields)

    def statuses(self, commit: str) -> list[Status]:
        """Commit statuses and check runs, which GitHub keeps apart."""
        path = f"{self._path}/commits/{_part(commit)}"
        older = [s for page in self._gh.pages(f"{path}/status", _Statuses) for s in page.statuses]
        runs = [r for page in self._gh.pages(f"{path}/check-runs", _Runs) for r in page.check_runs]
        every: list[_Status | _Run] = [*older, *sorted(runs, key=lambda run: run.id)]
        return list({(status := each.status()).name: status for each in every}.values())

    def log(self, status: Status) -> str:
        """Up to its last error. What follows that is the runner's clean-up."""
        if status.job:
            with unless(403, 404, 410):  # it is not for this token, no job's, or has expired
                log = self._gh.tail(f"{self._path}/actions/jobs/{_part(status.job)}/logs", _LOG)
                before, mark, after = log.rpartition(_ERROR)
                return before + mark + after.partition("\n")[0] if mark else log
        return ""

    def remarks(self, number: int) -> list[Remark]:
        """A reply in a thread comes as a review of its own, with that one comment."""
        comments = self._all(f"issues/{number}/comments", list[_Said])
        # Before their comments, or a review that is submitted just now would lack them.
        reviews = self._all(f"pulls/{number}/reviews", list[_Said])
        reviews = [each for each in reviews if each.state not in ("PENDING", "DISMISSED")]
        lines = defaultdict[int | None, list[LineComment]](list)
        for each in self._all(f"pulls/{number}/comments", list[_OnLine]) if reviews else ():
            comment = LineComment(each.path, each.line or each.original_line, each.body)
            lines[each.pull_request_review_id].append(comment)
        timed = [each.remark("comment", []) for each in comments]
        timed += [each.remark("review", lines[each.id]) for each in reviews]
        return [remark for _, remark in sorted(timed, key=lambda pair: pair[0])]

    def may_write(self, login: str) -> bool:
        path = f"{self._path}/collaborators/{_part(login)}/permission"
        try:
            return self._gh.get(path, _Access).permission in ("write", "maintain", "admin")
        except Refused as error:
            if error.status == 404:
                return False
            if error.status != 403 or not self.fork:
                raise
        # GitHub tells only those who may push there. What is sure without it is who owns what.
        owners = self.fork, self._repository.full_name.partition("/")[0]
        return login.lower() in map(str.lower, owners)

    def comment(self, number: int, text: str) -> None:
        self._gh.request("POST", f"{self._home}/issues/{number}/comments", {"body": text})

    def _need_push(self, repository: _Repository, branch: str) -> None:
        name, may = repository.full_name, repository.permissions
        if may and may.pull and not may.push:  # an app's token shows no permission at all
            raise ForgeError(f"gh's login may not push to {name}. Get write access, or use a fork.")
        if why := self._protection(f"repos/{quote(name)}", _part(branch)):
            raise ForgeError(
                f"{one_line(branch)} is protected on {name} ({why}), so Midwatch cannot push to "
                "it. Leave midwatch/** out of that rule."
            )

    def _protection(self, path: str, branch: str) -> str:
        """A branch protection rule shows only once the branch exists, and a ruleset before."""
        spent = set()
        with unless(404):
            found, spent = self._gh.get(f"{path}/branches/{branch}", _Branch), {"creation"}
            if found.protected and found.protection.enabled:
                return "a branch protection rule"
        rulesets = defaultdict[int, list[str]](list)
        with unless(403, 404):  # some plans and older servers have no rulesets
            for rule in chain(*self._gh.pages(f"{path}/rules/branches/{branch}", list[_Rule])):
                if rule.type in _AGAINST_PUSHES - spent:
                    rulesets[rule.ruleset_id].append(rule.type)
        for id, rules in rulesets.items():
            ruleset = self._gh.get(f"{path}/rulesets/{id}", _Ruleset)
            if ruleset.current_user_can_bypass not in ("always", "exempt"):
                return f"a ruleset with {some(rules)}"
        return ""

    def _all(self, path: str, shape: type[list[_T]]) -> list[_T]:
        return list(chain(*self._gh.pages(f"{self._path}/{path}", shape)))

    @property
    def _gh(self) -> Gh:
        return Gh(self.folder, self.site.host if self.site else None)

    @property
    def _path(self) -> str:
        return f"repos/{quote(self.site.path)}" if self.site else "repos/{owner}/{repo}"

    @property
    def _home(self) -> str:
        """After a repository is renamed, gh follows the redirect only of a read."""
        return f"repos/{quote(self._repository.full_name)}"

    @cached_property
    def _repository(self) -> _Repository:
        return self._gh.get(self._path, _Repository)


def _state(result: str | None) -> CheckState:
    return _RESULTS.get(result or "", CheckState.PENDING)


def _part(text: str) -> str:
    return quote(text, safe="")
