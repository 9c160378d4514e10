"""A goal with a repository and a controller of its own, in the night's store and faults."""

import json
import random
import re
import subprocess
import threading
import time
from collections import Counter

from soak.operating import answers
from soak.stage import CHECK, Stuck

DEEDS = ("lie", "conflict", "crash", "orphan", "fail", "garble", "conflict", "ask")
_CONFIG = f"""
check = '{CHECK}'
workers = 2
[roles]
worker = "scripted"
[agents.scripted]
command = ["AGENT"]
[limits]
grace = "1s"
min_free_mb = 1
"""
_PATIENCE = 180  # seconds of the calm without a launch
_QUIET = 8  # seconds without a launch, after which the operator looks in


class Side:
    goal = ""
    config = _CONFIG
    files = {}  # noqa: RUF012
    if_parked = "retry"

    def __init__(self, stage, size, kills, seed):
        self.stage, self.size, self.kills = stage, size, kills
        self.dice, self.done = random.Random(f"{seed} {self.goal}"), Counter()
        self.repo = stage.disk / self.goal
        self.env, self.moment = dict(stage.env), threading.Event()  # a good one for a kill
        self._controller, self._launches = None, -1
        self._launched_at = self._attended_at = self._stuck_at = 0
        stage.init(self.repo, self.files | {"midwatch.toml": self.config})

    def options(self):
        """Of every `run`, as an operator would repeat the same command."""
        raise NotImplementedError

    def step(self):
        """Whatever the world does meanwhile."""

    def has_ended(self, code):
        return code == 0

    @property
    def share(self):
        """How much of its storm is over."""
        return self.done["kills"] / self.kills if self.kills else 1

    @property
    def head(self):
        branch = f"midwatch/{self.goal}"
        return branch if self.git("branch", "--list", branch) else "trunk"

    def play(self, night):
        """After each kill, it goes without a controller until the night has come as far."""
        try:
            while self.share < 1 and self._live(night, self._is_in_control):
                self._kill(night)
                while self.share > night.share and not night.over.wait(0.2):
                    pass
        finally:
            self.kills = self.done["kills"]  # the main goal gets the rest
        self._live(night, lambda: False)

    def _kill(self, night):
        """While it recovers, soon after a launch, or as the forge answers a write."""
        self.moment.clear()
        launches, until = self._launches, time.monotonic() + self.dice.choice((0, 6, 6))
        self._live(
            night,
            lambda: self.moment.is_set() or self._launches > launches or time.monotonic() > until,
        )
        self.moment.wait(self.dice.random() ** 2)
        self._controller.kill()
        self.done["kills"] += self._controller.wait() == -9

    def _live(self, night, condition):
        """Keep a controller until the condition holds. False if the goal or night ends first."""
        while not night.over.is_set():
            code = self._controller.poll() if self._controller else -1
            if code is not None:
                if self.has_ended(code):
                    return False
                if code >= 0:
                    self.done[f"exits with {code}"] += 1
                self._controller = self.start("run", "--goal", self.goal, "--wait", *self.options())
            if condition():
                return True
            self._watch(night)
            self.step()
            until = time.monotonic() + 0.3
            while time.monotonic() < until and not condition():
                time.sleep(0.01)
        return False

    def _is_in_control(self):
        return self.stage.is_in_control(self.goal, self._controller)

    def _watch(self, night):
        now, launches = time.monotonic(), len(self.logged("launched"))
        if launches != self._launches or not night.calm.is_set():
            self._stuck_at = now + _PATIENCE
        if launches != self._launches:
            self._launches, self._launched_at = launches, now
        if now > self._stuck_at:
            raise Stuck(f"{self.goal} has launched nothing for {_PATIENCE} s")
        if now - max(self._launched_at, self._attended_at) > _QUIET:
            self._attend()
            self._attended_at = time.monotonic()

    def _attend(self):
        said = self.start("status", "--json", stdout=subprocess.PIPE).communicate()[0]
        for goal in json.loads(said or "{}").get("goals", []):
            for question, answer in answers(goal, parked=self.if_parked):
                self.done[f"{question['topic']} questions"] += 1
                with (self.stage.scratch / "questions.log").open("a") as log:
                    print(json.dumps(question), file=log)
                self.start("answer", question["id"], answer).wait()

    def figures(self):
        return {"turns": len(self.logged("launched")), **self.done}

    def draw(self, task):
        drawn = [self.dice.choice(DEEDS)] if self.dice.random() < 0.4 else []
        self.stage.write_deeds(f"{task}.worker", drawn)

    def logged(self, event):
        """The words of those lines of the agents' log, for this goal and its pull requests'."""
        start = re.compile(f"{event} {self.goal}[-/]")
        return [line.split()[1:] for line in self.stage.lines("agents.log") if start.match(line)]

    def git(self, *args, cwd=None):
        return self.stage.git(*args, cwd=cwd or self.repo).strip()

    def start(self, *args, **streams):
        return self.stage.start(*args, cwd=self.repo, env=self.env, **streams)
