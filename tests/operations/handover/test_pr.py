"""`pr` against a local bare remote and a stand-in for `gh`."""

import json
import shutil

import pytest

from support import gh
from support.project import wait_for

pytestmark = pytest.mark.slow

URL = "https://github.com/acme/app/pull/1"


class Forge:
    def __init__(self, project):
        self.project, self.bare = project, project.scratch / "remote.git"
        self.file, self.gh = project.scratch / "pulls.json", project.scratch / "bin/gh"
        assert not shutil.which("gh", path=project.env["PATH"])
        project.env |= {
            "GIT_ALLOW_PROTOCOL": "file",
            "PATH": f"{self.gh.parent}:{project.env['PATH']}",
        }
        self.gh.parent.mkdir()
        self.gh.write_text(f'#!/bin/sh\nexec python "{gh.__file__}" "$@"\n')
        self.gh.chmod(0o755)
        self.file.write_text("[]")
        project.git("init", "-q", "--bare", self.bare)
        self.add("origin", "https://github.com/acme/app.git")
        project.git("push", "-u", "origin", "trunk")
        project.agent("echo more >> README.md")

    def add(self, name, url):
        self.project.git("config", f"remote.{name}.url", url)
        self.project.git("config", f"remote.{name}.fetch", f"refs/heads/*:refs/remotes/{name}/*")
        self.project.git("config", "--add", f"url.{self.bare}.insteadOf", url)

    @property
    def pulls(self):
        return json.loads(self.file.read_text())

    @property
    def tip(self):
        options = ("--format=%(objectname)", "refs/heads/midwatch/g")
        return self.project.git("for-each-ref", *options, cwd=self.bare)

    def change(self, **fields):
        self.file.write_text(json.dumps([pull | fields for pull in self.pulls]))

    def land_more(self):
        self.project.midwatch("add", "g", "A second task")
        self.project.midwatch("run")


@pytest.fixture
def forge(project):
    return Forge(project)


def test_one_pull_request_is_opened_and_then_updated(project, forge):
    project.run()
    assert forge.tip == ""
    project.git("tag", "-m", "Private", "private")
    project.git("config", "push.followTags", "true")
    assert URL in project.midwatch("pr", "--draft").stdout
    [pull] = forge.pulls
    assert (pull["repo"], pull["head"]) == ("github.com/acme/app", "midwatch/g")
    assert (pull["title"], pull["baseRefName"], pull["draft"]) == ("Do the work", "trunk", True)
    assert project.git("tag", cwd=forge.bare) == ""
    forge.land_more()
    assert project.json("pr", "--base", "release")["outcome"] == "updated"
    [pull] = forge.pulls
    assert "A second task" in pull["body"]
    assert pull["baseRefName"] == "release"
    assert forge.tip == project.status()["head"]
    assert project.json("show")["pull_request"] == URL
    assert URL in project.midwatch("status").stdout


@pytest.mark.parametrize("title", ["--force", "$(rm README.md) `x` hush-1234567"])
def test_a_title_stays_text_and_is_masked(project, forge, title):
    project.midwatch("run", "--check", "true", "--", title)
    project.midwatch("pr", env={"MY_TOKEN": "hush-1234567"})
    assert forge.pulls[0]["title"] == title.replace("hush-1234567", "[masked]")
    assert "hush-1234567" not in forge.pulls[0]["body"]
    assert (project.repo / "README.md").exists()


def test_a_long_report_fits(project, forge):
    project.write({"tasks.md": "".join(f"- [ ] {n} {'é word ' * 25}\n" for n in range(1_500))})
    project.run("--tasks", "tasks.md", "--once")
    assert "not finished" in project.midwatch("pr").stdout
    assert 30_000 < len(forge.pulls[0]["body"]) <= 65_536
    assert "`midwatch report g` has it all" in forge.pulls[0]["body"]


@pytest.mark.parametrize(("state", "code"), [("CLOSED", 1), ("MERGED", 0)])
def test_a_finished_pull_request_is_followed_only_by_new_work(project, forge, state, code):
    project.run("--pr")
    forge.change(state=state)
    project.git("branch", "-D", "midwatch/g", cwd=forge.bare)
    assert project.json("pr", code=code)["url"] == URL
    assert (len(forge.pulls), forge.tip) == (1, "")
    assert project.status()["merged"] == (state == "MERGED")
    forge.land_more()
    assert project.json("pr")["url"].endswith("/2")


def test_a_fork_asks_its_parent_and_leaves_other_forks_alone(project, forge):
    forge.add("upstream", "git@github.com:big/app.git")
    project.git("config", "branch.trunk.remote", "upstream")
    project.run("--pr")
    forge.change(head="other:midwatch/g")
    assert [project.json("pr")["outcome"] for _ in range(2)] == ["opened", "updated"]
    assert (forge.pulls[1]["repo"], forge.pulls[1]["head"]) == (
        "github.com/big/app",
        "acme:midwatch/g",
    )
    assert project.json("pr", "--remote", "upstream")["outcome"] == "opened"


def test_a_push_is_never_forced(project, forge):
    project.run()
    theirs = project.commit({"theirs.txt": "x\n"})
    project.git("push", "origin", "HEAD:refs/heads/midwatch/g")
    assert "never forces" in project.midwatch("pr", code=1).stdout
    assert (forge.tip, forge.pulls) == (theirs, [])


def test_the_pre_push_hook_may_refuse(project, forge):
    project.run()
    project.write({".git/hooks/pre-push": '#!/bin/sh\necho "not to https://s3cret@x/y"; exit 1\n'})
    (project.repo / ".git/hooks/pre-push").chmod(0o755)
    assert "not to https://x/y" in project.midwatch("pr", code=1).stdout
    assert forge.tip == ""


def test_without_gh_it_pushes_and_prints_the_link(project, forge):
    project.run()
    forge.gh.unlink()
    (forge.gh.parent / "ssh").write_text(
        '#!/bin/sh\n[ "$*" = "-G work" ] && echo hostname github.com'
    )
    (forge.gh.parent / "ssh").chmod(0o755)
    compare = "acme/app/compare/trunk...midwatch/g?expand=1"
    links = {
        "git@github.com:acme/app.git": f"https://github.com/{compare}",
        "ssh://git@ssh.github.com:443/acme/app": f"https://github.com/{compare}",
        "work:acme/app.git": f"https://github.com/{compare}",
        "https://me:s3cret@github.com/acme/app.git": f"https://github.com/{compare}",
        "https://s3cret@git.example:8443/acme/app/": f"https://git.example:8443/{compare}",
        "git@gitlab.com:acme/sub/app.git": "https://gitlab.com/acme/sub/app/-/merge_requests/new?",
        str(forge.bare): "not on GitHub",
    }
    for number, (url, link) in enumerate(links.items()):
        forge.add(f"r{number}", url)
        said = project.midwatch("pr", "--remote", f"r{number}").stdout
        assert link in said
        assert "s3cret" not in said
        assert forge.tip == project.status()["head"]
        project.git("branch", "-D", "midwatch/g", cwd=forge.bare)


@pytest.mark.parametrize(("command", "code"), [("auth,user", 0), ("list", 1), ("create", 1)])
def test_when_gh_fails_the_work_is_still_pushed(project, forge, command, code):
    project.run()
    result = project.json("pr", env={"GH_FAILS": command}, code=code)
    assert ("HTTP 502" if code else "not logged in") in result["message"]
    assert "/compare/" in result["link"]
    assert (forge.tip, forge.pulls) == (result["head"], [])


def test_a_stale_second_account_is_not_being_logged_out(project, forge):
    project.run()
    project.midwatch("pr", env={"GH_FAILS": "auth"})
    assert len(forge.pulls) == 1


def test_nowhere_to_push_is_said_before_anything_starts(project, forge):
    project.git("remote", "remove", "origin")
    assert "no remote" in project.run("--pr", code=2).stderr
    assert project.launches == []
    project.git("remote", "add", "only", forge.bare)
    project.run()
    assert "Choose one of only" in project.midwatch("pr", "--remote=--force", code=2).stderr
    assert "cannot be a branch" in project.midwatch("pr", "--base=--force", code=2).stderr
    assert project.json("pr")["url"] == URL


def test_run_publishes_at_its_end_and_does_not_remember_to(project, forge):
    result = project.json(*project.run_args("--pr"))
    assert result["goals"][0]["pull_request"] == result["published"][0]["url"] == URL
    forge.land_more()
    assert forge.tip == result["goals"][0]["head"] != project.status()["head"]


def test_a_detached_run_publishes(project, forge):
    assert "is pushed to origin" in project.run("--pr", "--detach").stdout
    wait_for(lambda: project.status()["pull_request"] == URL)


def test_run_never_approves(project, forge):
    project.commit({"test.sh": "test -e b\n"})
    project.agent("echo true > test.sh", config='guard = "flag"')
    assert "midwatch pr g --approve" in project.run("--pr", check="sh test.sh", code=3).stdout
    project.midwatch("pr", code=3)
    assert forge.tip == ""
    assert "commits that origin/trunk lacks" in project.midwatch("pr", "--approve").stdout
    project.midwatch("merge")


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("step", ["push", "pull_request", "record_pull_request"])
def test_the_same_command_finishes_a_killed_pr(project, forge, side, step):
    project.run()
    project.midwatch("pr", env={"MIDWATCH_CRASH_AT": f"{side}:{step}"}, code=-9)
    project.midwatch("pr")
    assert [pull["url"] for pull in forge.pulls] == [project.status()["pull_request"]]
    assert forge.tip == project.status()["head"]
