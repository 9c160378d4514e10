"""A goal on a real Gitea, whose pull requests people remark on, fail, push to and merge."""

import itertools
import time
import urllib.error
from urllib.parse import urlsplit

from soak.relay import OUTAGES, Relay
from soak.sides.side import Side

ACTS = ("push", "check", "remark", "remark")  # a push comes with a remark


class Hosted(Side):
    config = Side.config + '[forge]\nkind = "gitea"\npoll = "1s"\n'

    def __init__(self, gitea, *args):
        super().__init__(*args)
        self.base, self.scratch = self.stage.base, self.stage.scratch / self.goal
        self.scratch.mkdir()
        self.forge = gitea.host(self)
        (self.bare,) = self.base.glob(f"gitea/**/{self.forge.path}.git")
        self.git("config", "core.logAllRefUpdates", "true", cwd=self.bare)
        for hook in ("pre-receive", "update"):  # each starts another Gitea, to guard no branch
            (self.bare / "hooks" / hook).unlink()
        self.relay = Relay(urlsplit(gitea.url).port, self.moment)
        login = f"owner:{gitea.tokens['owner']}@{self.relay.address}"
        self.git("remote", "set-url", "origin", f"http://{login}/{self.forge.path}.git")
        self.remarks, self.ignored, self.checks, self.theirs = {}, [], {}, set()
        self.merged, self._people, self._numbers = [], {}, itertools.count(1)
        self._outages, self._weather_until, self._looked_at = itertools.cycle(OUTAGES), 0, 0

    def acts(self, number):
        """What people do to a pull request before they merge it."""
        raise NotImplementedError

    def step(self):
        now, is_over = time.monotonic(), self.relay.outage is not None
        is_due = self._people and self.done["forge outages"] <= self.kills
        if now > self._weather_until and (is_over or is_due):
            self.relay.outage = None if is_over else next(self._outages)
            self._weather_until = now + self.dice.uniform(*((5, 12) if is_over else (1, 4)))
            self.done["forge outages"] += not is_over
        if now - self._looked_at > 1:
            self._looked_at = now
            for pull in self.forge.call("GET", "pulls?state=open&sort=oldest"):
                if pull["number"] not in self._people:
                    self._people[pull["number"]] = self._tend(pull["number"], pull["head"]["label"])
                next(self._people[pull["number"]], None)

    def _tend(self, number, branch):
        """It yields whenever it waits for Midwatch."""
        for task in range(2, 10 + self.kills):
            self.draw(f"{branch.removeprefix('midwatch/')}.t{task}")
        for act in self.acts(number):
            if act == "check":
                yield from self._fail(branch)
                continue
            if act == "push":
                self._push(branch)
            yield from self._remark(number)
        while not self._merge(number):
            yield
        self.merged.append(number)

    def _remark(self, number):
        forge, links = self.forge, []
        self.ignored.append(words := f"Remark-{next(self._numbers)}")
        forge.comment(words, by="stranger", number=number)
        for is_review in self.dice.choice(([True], [False], [True, False])):
            words = f"Remark-{next(self._numbers)}"
            if is_review:
                said = forge.review(words, ("shared.txt", 1, "And here"), number=number)
            else:
                said = forge.comment(words, number=number)
            links.append(f"({said['html_url']})")
            self.remarks[words] = number, links[-1]
        while not all(link in "".join(forge.comments(number)) for link in links):
            yield

    def _fail(self, branch):
        head, name = self._tip(branch), f"Check-{next(self._numbers)}"
        self.checks[name] = head, branch
        self.forge.status(head, "failure", name)
        while self._tip(branch) == head:
            yield

    def _push(self, branch):
        name = f"theirs-{next(self._numbers)}"
        self.theirs.add(self.forge.push(branch, {name: "Their file\n"}))

    def _merge(self, number):
        pull = self.forge.call("GET", f"pulls/{number}")
        if pull["base"]["label"] != "trunk" or not pull["mergeable"]:
            return False
        how = {"Do": self.dice.choice(("squash", "merge"))}
        try:
            self.forge.call("POST", f"pulls/{number}/merge", how)
        except urllib.error.HTTPError:  # it is still looking for conflicts
            return False
        return True

    def _tip(self, branch):
        return self.git("rev-parse", branch, cwd=self.bare)

    def figures(self):
        counts = {"remarks": self.remarks, "failed checks": self.checks, "merged": self.merged}
        counts["foreign pushes"] = self.theirs
        return super().figures() | {name: len(each) for name, each in counts.items()}

    def tasks_for(self, words):
        """Those that were launched with these words in their title."""
        return {turn.rpartition("/")[0] for turn, *title in self.logged("titled") if words in title}
