"""The night: a storm of faults, paced by the work that has landed, and then a calm."""

import random
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import psutil

from soak import faults
from soak.operating import Operator
from soak.stage import BRANCH, GOAL, Stuck

_PATIENCE = 180  # seconds without a landing or a kill


class Sample(NamedTuple):
    landed: int
    memory: int
    descriptors: int


class Night:
    def __init__(self, stage, disk, sides, kills, seed):
        self.stage, self._disk, self._kills, self._seed = stage, disk, kills, seed
        self.operator = Operator(stage)
        self.sides = {side.goal: side for side in sides}
        self.done = Counter()
        self.samples = []  # of the calm's one controller, with its nursery
        self.disk_use = []  # (launches, bytes), at the start, after the storm and late in the calm
        self.landed = 0
        self._clock = faults.Clock(stage.clock)
        self.calm, self.over = threading.Event(), threading.Event()
        self._main_over = threading.Event()
        self._controller, self._helpers = None, []
        self._max_turns = stage.tasks
        self._progress, self._progress_at, self._said_at = None, 0, time.monotonic()

    def play(self):
        stage, command = self.stage, self.operator.command
        tasks = stage.base / "tasks.toml"
        command("run", "--goal", GOAL, "--tasks", tasks, "--draft", "--review", "--no-wait")
        command("pause", stage.gate)
        command("start", GOAL)
        self._measure_disk()
        with ThreadPoolExecutor(2 + len(self.sides)) as threads:
            self._helpers = [threads.submit(self._operate), threads.submit(self._disturb)]
            sides = [threads.submit(side.play, self) for side in self.sides.values()]
            self._helpers += sides
            try:
                self._storm()
                self._calm_down()
                self._main_over.set()
                wait(sides, return_when=FIRST_EXCEPTION)
                self._raise_faults()
            finally:
                self.calm.set()
                self._main_over.set()
                self.over.set()
        self._raise_faults()
        self._count_landed()

    @property
    def share(self):
        """Each kind of fault is spread over the storm's tasks, and ends before the last of them."""
        return min(1, self.landed / (0.9 * self.stage.stormy))

    @property
    def kills(self):
        """Of all controllers."""
        return self.done["kills"] + sum(side.done["kills"] for side in self.sides.values())

    def _is_due(self, fault, total):
        return self._owed(fault, total) > 0

    def _owed(self, fault, total):
        return total * self.share - self.done[fault]

    def _storm(self):
        dice = random.Random(f"{self._seed} kills")
        while self.kills < self._kills or not (self._helpers[1].done() and self.done["drops"]):
            self._look()
            self._keep_controller()
            behind = self._owed("kills", self._kills - sum(s.kills for s in self.sides.values()))
            if behind > 0 and self.stage.is_in_control(GOAL, self._controller):
                time.sleep(dice.uniform(0, 1) ** 2 / max(behind / 10, 1))
                self._controller.kill()
                killed = self._controller.wait() == -9
                self.done["kills"] += killed
                self.done["kills amid work"] += killed and self.landed < self.stage.stormy
            else:
                time.sleep(0.1)

    def _calm_down(self):
        self._controller.terminate()
        self._controller.wait(_PATIENCE)
        self._clock.settle()
        self._measure_disk()
        self._max_turns = 100 * self.stage.tasks
        self.calm.set()
        late = self.landed + 0.8 * (self.stage.tasks - self.stage.stormy)
        while self._keep_controller() != 0:
            self._look()
            if self.landed >= late and len(self.disk_use) == 2:  # the worktrees go at the end
                self._measure_disk()
            with suppress(psutil.Error):
                self._sample()
            time.sleep(0.25)

    def _sample(self):
        controller = psutil.Process(self._controller.pid)
        for child in controller.children():
            if child.status() != psutil.STATUS_ZOMBIE and faults.NURSERY in child.cmdline():
                memory = controller.memory_info().rss + child.memory_info().rss
                descriptors = controller.num_fds() + child.num_fds()
                self.samples.append(Sample(self.landed, memory, descriptors))

    def _keep_controller(self):
        """Start one if none runs. Gives the exit code of one that has ended."""
        code = self._controller.poll() if self._controller else -1
        if code is None or (code == 0 and self.calm.is_set()):
            return code
        if code > 0:
            self.done[f"exits with {code}"] += 1
        if code == 4:
            self._max_turns += self.stage.tasks // 2
        self.samples.clear()
        limit = ("--max-turns", str(self._max_turns))
        self._controller = self.stage.start("run", "--goal", GOAL, "--wait", *limit)
        return code

    def _raise_faults(self):
        for helper in self._helpers:
            if helper.done():
                helper.result()

    def _count_landed(self):
        self.landed = int(self.stage.git("rev-list", "--count", "--first-parent", BRANCH)) - 1

    def _look(self):
        self._raise_faults()
        self._count_landed()
        now, progress = time.monotonic(), (self.landed, self.kills)
        if progress != self._progress:
            self._progress, self._progress_at = progress, now
        if now - self._progress_at > _PATIENCE:
            raise Stuck(f"nothing has landed for {_PATIENCE} s")
        if now - self._said_at > 30:
            self._said_at = now
            print(f"{self.landed} landed; {self.kills} kills; {dict(self.done)}", flush=True)

    def _disturb(self):
        dice, jumped_at = random.Random(f"{self._seed} faults"), 0
        totals = {
            "keeper kills": self._kills // 5 + 2,
            "clock jumps": self._kills // 10 + 2,
            "full disks": self._kills // 50 + 1 if self._disk else 0,
        }
        while any(self.done[fault] < total for fault, total in totals.items()):
            if self.over.wait(dice.uniform(0, 0.5)):
                return
            if self._is_due("keeper kills", totals["keeper kills"]):
                killed = faults.kill_keeper(self.stage, dice)
                self.done["keeper kills"] += killed
                if not killed and self.landed >= self.stage.stormy:  # none may come any more
                    totals["keeper kills"] = 0
            # A task that sleeps across a jump back lands nothing until the next jump.
            becalmed = time.monotonic() - max(self._progress_at, jumped_at) > 10
            if self._is_due("clock jumps", totals["clock jumps"]) or becalmed:
                self._clock.jump(dice)
                self.done["clock jumps"] += 1
                jumped_at = time.monotonic()
            if self._is_due("full disks", totals["full disks"]):
                self._disk.fill(dice.uniform(1, 3))
                self.done["full disks"] += 1
        self._clock.settle()

    def _operate(self):
        dice, attended = random.Random(f"{self._seed} operator"), time.monotonic()
        pause, was_storm = 2 + self.stage.tasks / 100, True
        while not self._main_over.wait(0.2):
            storm = not self.calm.is_set()
            if storm and self._is_due("meddlings", self._kills // 10 + 3):
                self.operator.meddle(dice)
                self.done["meddlings"] += 1
            if storm and self._is_due("drops", self._kills // 25 + 2):
                self.done["drops"] += self.operator.drop(dice)
            if storm != was_storm or time.monotonic() - attended > pause:
                self.operator.attend(storm=storm)
                attended, was_storm = time.monotonic(), storm

    def _measure_disk(self):
        """Less the journals, which are bounded one by one and removed by age."""
        if self._disk:
            used = shutil.disk_usage(self.stage.disk).used
            for journal in list(self.stage.home.glob("goals/*/jobs/*/journal.jsonl")):
                with suppress(FileNotFoundError):
                    used -= journal.stat().st_size
            self.disk_use.append((len(self.stage.launches()), used))
