"""Pull requests on Gitea or Forgejo, through their API."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import ClassVar, TypeVar
from urllib.parse import quote, urlsplit

import httpx2
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from midwatch.core.text import one_line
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

TOKEN = "GITEA_TOKEN"
_TIME_LIMIT = 60
_MOST_BYTES = 20_000_000  # of one reply
_LOG_BYTES = 1_000_000
_MOST_PAGES = 200
_CLOSED_PAGES = 4  # the API cannot list by branch, so only the latest closed ones are searched
_STATES = {"pending": CheckState.PENDING, "failure": CheckState.FAILED, "error": CheckState.FAILED}
_GLOB = {r"\*\*": ".*", r"\*": "[^/]*", r"\?": "[^/]"}

T = TypeVar("T")


class _Fault(Struct):
    message: str = ""


class _User(Struct):
    login: str
    id: int

    @property
    def is_bot(self) -> bool:
        """The API marks only its own, such as Actions, so the others are told by name."""
        return self.id < 0 or bool(re.search(r"(^|[-_.])bot$", self.login.lower()))


class _Rights(Struct):
    push: bool = False
    admin: bool = False


class _Repository(Struct):
    owner: _User
    default_branch: str = ""
    permissions: _Rights | None = None
    archived: bool = False
    has_pull_requests: bool = True


class _End(Struct):
    label: str
    sha: str
    repo: _Repository | None = None


class _Pull(Struct):
    number: int
    html_url: str
    state: str
    merged: bool
    mergeable: bool
    head: _End
    base: _End

    def read(self) -> Pull:
        state = PullState.MERGED if self.merged else PullState(self.state)
        where = self.head.sha, self.base.label
        return Pull(self.number, self.html_url, state, *where, not self.mergeable)


class _Status(Struct):
    id: int
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class _Comment(Struct):
    id: int
    user: _User | None
    body: str
    html_url: str = ""
    created_at: str = ""
    path: str = ""
    position: int = 0
    original_position: int = 0


class _Review(_Comment):
    state: str = ""
    dismissed: bool = False
    comments_count: int = 0
    submitted_at: str = ""  # of a review that was a draft first, when that was begun
    updated_at: str = ""


class _Event(Struct):
    type: str
    review_id: int = 0


class _Rule(Struct):
    rule_name: str
    enable_push: bool
    enable_push_whitelist: bool
    push_whitelist_usernames: list[str] | None = None
    push_whitelist_teams: list[str] | None = None

    def covers(self, branch: str) -> bool:
        pattern = re.sub(r"\\\*\\\*|\\[*?]", lambda m: _GLOB[m[0]], re.escape(self.rule_name))
        return bool(re.fullmatch(pattern, branch))


class _Branch(Struct):
    user_can_push: bool


class _Permission(Struct):
    permission: str


class _Job(Struct):
    id: int
    html_url: str


class _Actions(Struct):
    workflow_runs: list[_Job] = []
    jobs: list[_Job] = []


def answers_at(url: str) -> bool:
    """Whether it is a Gitea. It is asked without the token."""
    try:
        reply = httpx2.get(f"{url}/api/v1/version", timeout=10)
        if reply.is_server_error:
            reply.raise_for_status()
    except httpx2.HTTPError as error:
        raise _unreachable(url, error) from None
    with suppress(msgspec.DecodeError):
        said = msgspec.json.decode(reply.content, type=dict[str, object])
        return "version" in said or "signed in" in str(said.get("message"))
    return False


@dataclass(frozen=True)
class Gitea:
    url: str  # of its home page
    repository: str  # as owner/name
    fork: str | None = None  # the owner of our branches, if they are in another repository
    body_limit: ClassVar[int] = 65_536
    login_remedy: ClassVar[str] = "Set it to a token."

    def why_unusable(self) -> str | None:
        token = os.environ.get(TOKEN, "").strip()
        if token and not re.fullmatch(r"[!-~]+", token):
            return f"{TOKEN} has a space or another character that no token has"
        return None if token else f"{TOKEN} is not set"

    def need_access(self, branch: str) -> None:
        found = self._get("", _Repository)
        rights = found.permissions or _Rights()
        if found.archived or not found.has_pull_requests:
            raise ForgeError(f"{self.repository} takes no pull requests. See its settings.")
        if not (rights.push or self.fork):
            raise ForgeError(f"The user of {TOKEN} may not write to {self.repository}.")
        for path in ("/pulls", "/issues/0/comments"):  # a token's scope is checked before the body
            with unless(404, 422):
                self._call("POST", path, {})
        if not self.fork and self._is_protected(branch, rights):
            raise ForgeError(
                f"{branch} is a protected branch of {self.repository}, so it cannot be pushed. "
                "Let this user push to it, under Settings, Branches."
            )

    def _is_protected(self, branch: str, rights: _Rights) -> bool:
        """Only an admin may read the rules, which also cover a branch that is not there yet."""
        with unless(404):
            return not self._get(f"/branches/{quote(branch)}", _Branch).user_can_push
        rules = self._get("/branch_protections", list[_Rule]) if rights.admin else []
        rule = next((rule for rule in rules if rule.covers(branch)), None)
        if rule and rule.enable_push and rule.enable_push_whitelist:
            with unless(403):
                listed = rule.push_whitelist_usernames or []
                me = self._get("//user", _User).login
                return not (rule.push_whitelist_teams or me in listed)
        return bool(rule and not rule.enable_push)

    def pulls(self, branch: str) -> list[Pull]:
        owner = (self.fork or self.repository.partition("/")[0]).lower()
        # In this order, since one that is merged in between would otherwise be in neither.
        still_open = self._pages("/pulls?state=open", list[_Pull])
        closed = self._pages("/pulls?state=closed&sort=recentupdate", list[_Pull], _CLOSED_PAGES)
        ours = {
            each.number: each.read()
            for each in (*still_open, *closed)
            if each.head.label == branch
            and each.head.repo
            and each.head.repo.owner.login.lower() == owner
        }
        return [ours[number] for number in sorted(ours, reverse=True)]

    def pull(self, number: int) -> Pull:
        return self._get(f"/pulls/{number}", _Pull).read()

    def open(self, branch: str, base: str | None, title: str, body: str, *, draft: bool) -> Pull:
        wanted = {
            "head": f"{self.fork}:{branch}" if self.fork else branch,
            "base": base or self._get("", _Repository).default_branch,
            "title": f"WIP: {title}" if draft else title,
            "body": body,
        }
        return self._read(self._call("POST", "/pulls", wanted)[0], _Pull).read()

    def update(self, number: int, *, body: str | None = None, base: str | None = None) -> None:
        changes = {key: value for key, value in (("body", body), ("base", base)) if value}
        self._call("PATCH", f"/pulls/{number}", changes)

    def statuses(self, commit: str) -> list[Status]:
        every = self._pages(f"/commits/{commit}/statuses?", list[_Status])
        latest = {each.context: each for each in sorted(every, key=lambda each: each.id)}
        return [
            Status(
                name,
                _STATES.get(each.status, CheckState.PASSED),
                each.description,
                self.url + each.target_url if each.target_url[:1] == "/" else each.target_url,
                commit if f"/{self.repository}/actions/runs/" in each.target_url else "",
            )
            for name, each in latest.items()
        ]

    def log(self, status: Status) -> str:
        """Of a job of Gitea Actions. A status has only the address of the job's page."""
        if not status.job:
            return ""
        page = urlsplit(status.url).path.rpartition("/actions/runs/")[2]
        with unless(403, 404):  # an older Gitea or Forgejo, or a log that has expired
            for run in self._get(f"/actions/runs?head_sha={status.job}", _Actions).workflow_runs:
                for job in self._get(f"/actions/runs/{run.id}/jobs?limit=50", _Actions).jobs:
                    if job.html_url.endswith(f"/actions/runs/{page}"):
                        log, _ = self._call("GET", f"/actions/jobs/{job.id}/logs", tail=_LOG_BYTES)
                        return log.decode(errors="replace")
        return ""

    def remarks(self, number: int) -> list[Remark]:
        found = [
            (each.created_at, _remark("comment", each, each.user))
            for each in self._get(f"/issues/{number}/comments", list[_Comment])  # never paged
            if each.user
        ]
        reviews = self._pages(f"/pulls/{number}/reviews?", list[_Review])
        # Gitea also calls a review dismissed once its author gives another.
        timeline = f"/issues/{number}/timeline"
        events = self._get(timeline, list[_Event]) if any(r.dismissed for r in reviews) else []
        dismissed = {event.review_id for event in events if event.type == "dismiss_review"}
        for review in reviews:
            is_given = review.state in ("APPROVED", "COMMENT", "REQUEST_CHANGES")
            if review.user and is_given and not (review.dismissed and review.id in dismissed):
                path = f"/pulls/{number}/reviews/{review.id}/comments"
                comments = self._get(path, list[_Comment]) if review.comments_count else []
                found += _with_replies(review, review.user, comments)
        return [remark for _, remark in sorted(found, key=lambda each: each[0])]

    def may_write(self, login: str) -> bool:
        with unless(403):
            with unless(404):
                path = f"/collaborators/{quote(login, safe='')}/permission"
                return self._get(path, _Permission).permission in ("write", "admin", "owner")
            return False
        # Only an admin is told. Who can be assigned may write, but for the readers in a team.
        writers = {user.login.lower() for user in self._get("/assignees", list[_User])}
        if self.repository.partition("/")[0].lower() not in writers:
            raise ForgeError(
                f"Gitea tells only an admin of {self.repository} who may write to it, and only "
                f"those are obeyed. Make the user of {TOKEN} an admin of that repository."
            )
        return login.lower() in writers

    def comment(self, number: int, text: str) -> None:
        self._call("POST", f"/issues/{number}/comments", {"body": text})

    def _get(self, path: str, kind: type[T]) -> T:
        return self._read(self._call("GET", path)[0], kind)

    def _pages(self, query: str, kind: type[list[T]], most: int = _MOST_PAGES) -> list[T]:
        """A server may give fewer for a page than it is asked for."""
        found: list[T] = []
        for page in count(1):
            content, total = self._call("GET", f"{query}&limit=50&page={page}")
            found += (more := self._read(content, kind))
            if not more or page == most or (total.isdigit() and len(found) >= int(total)):
                break
        return found

    def _read(self, content: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(content, type=kind)
        except msgspec.DecodeError as error:
            raise ForgeError(
                f"{self.url} does not answer as Gitea does: {error}. Check `url` under [forge]."
            ) from None

    def _call(
        self, method: str, path: str, body: dict[str, str] | None = None, tail: int = 0
    ) -> tuple[bytes, str]:
        """The reply, and how many items all its pages have. `//path` is outside the repository."""
        path = path[1:] if path.startswith("//") else f"/repos/{self.repository}{path}"
        headers = {"Authorization": f"token {os.environ.get(TOKEN, '').strip()}"}
        headers["Content-Type"] = "application/json"
        # In ASCII, since Gitea garbles a character whose bytes it reads in two pieces.
        sent = None if body is None else json.dumps(body)
        content, by = bytearray(), time.monotonic() + _TIME_LIMIT
        url = f"{self.url}/api/v1{path}"
        try:
            with _client().stream(method, url, content=sent, headers=headers) as reply:
                for chunk in reply.iter_bytes():
                    content += chunk
                    if tail:
                        del content[:-tail]
                    if len(content) > _MOST_BYTES:
                        raise ForgeError(f"{self.url} gave over {_MOST_BYTES:,} bytes for {path}.")
                    if time.monotonic() > by:
                        raise httpx2.ReadTimeout(f"no whole answer in {_TIME_LIMIT} seconds")
        except httpx2.HTTPError as error:
            raise _unreachable(self.url, error) from None
        if not reply.is_success:
            raise self._error(reply, bytes(content))
        return bytes(content), reply.headers.get("x-total-count", "")

    def _error(self, reply: httpx2.Response, content: bytes) -> ForgeError:
        code, said = reply.status_code, reply.reason_phrase
        with suppress(msgspec.DecodeError):
            said = msgspec.json.decode(content, type=_Fault).message or said
        text = (
            f"{self.url} answered {code} for {self.repository}: {one_line(said, 400).rstrip('.')}."
        )
        if code in (408, 429) or code >= 500:
            after = reply.headers.get("retry-after", "")
            return ForgeError(
                text, temporary=True, retry_after=int(after) if after.isdigit() else 0
            )
        if code in (401, 403):
            text += f" {TOKEN} needs a token with the scopes write:repository and write:issue."
        return Refused(text, code)


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=_TIME_LIMIT, follow_redirects=True)


def _unreachable(url: str, error: httpx2.HTTPError) -> ForgeError:
    said = one_line(str(error) or type(error).__name__, 300)
    lasting = "CERTIFICATE" in said or isinstance(error, httpx2.TooManyRedirects)
    return ForgeError(f"Cannot reach {url}: {said.rstrip('.')}.", temporary=not lasting)


def _remark(kind: str, said: _Comment, user: _User) -> Remark:
    return Remark(f"{kind} {said.id}", user.login, said.body, said.html_url, user.is_bot)


def _with_replies(
    review: _Review, author: _User, comments: list[_Comment]
) -> list[tuple[str, Remark]]:
    """Each with its time. Gitea lists every reply in a thread with the review that began it."""
    lines, replies, threads = [], [], set()
    for each in sorted(comments, key=lambda each: each.id):
        line = LineComment(each.path, each.position or each.original_position or None, each.body)
        is_later = (line.path, line.line) in threads and each.created_at > review.updated_at
        threads.add((line.path, line.line))
        if each.user == author and not is_later:
            lines.append(line)
        elif each.user:
            reply = replace(_remark("comment", each, each.user), text="", lines=[line])
            replies.append((each.created_at, reply))
    approves = review.state == "APPROVED"
    remark = replace(_remark("review", review, author), approves=approves, lines=lines)
    return [(review.submitted_at, remark), *replies]
