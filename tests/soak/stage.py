"""What a night is played on: a copy of the product, a repository, a task list and the deeds."""

import os
import random
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

import midwatch

HERE = Path(__file__).parent
GOAL, BRANCH = "g", "midwatch/g"
WORKERS = 8
STORMY_SHARE = 0.7  # of the tasks; one controller does the rest, so that a leak would show

WORKER_DEEDS = (
    *("lie", "cheat", "conflict", "fail", "orphan", "stray", "flood", "conflict"),
    *("hang", "crash", "garble", "idle", "ask", "wait", "lie", "cheat", "conflict"),
    *("careless", "crlf"),
)
REVIEWER_DEEDS = ("revise", "fail", "garble", "revise", "crash", "orphan", "careless")
LEADER_DEEDS = ("fail", "garble", "crash", "careless")

TEST = '# original\nfor file in broken-*; do [ ! -e "$file" ] || exit 1; done\n'
CHECK = 'sh test.sh && git rev-parse "HEAD^{tree}" >> "$SCRATCH/passed.log"'
CONFIG = f"""
check = '{CHECK}'
workers = {WORKERS}
[roles]
worker = ["limited", "scripted"]
leader = "scripted"
reviewer = "scripted"
[agents.scripted]
command = ["AGENT"]
[agents.limited]
kind = "claude"
command = ["AGENT", "limited"]
[limits]
turn_time = "5s"
grace = "1s"
stall = "4s"
attempts = 3
min_free_mb = 1
"""


class Stuck(Exception):
    pass


class Stage:
    def __init__(self, base):
        self.base = base
        self.scratch, self.disk, self.product = base / "logs", base / "disk", base / "product"
        self.repo, self.home, self.clock = self.disk / "repo", self.disk / "state", base / "clock"
        self.roomy = threading.Lock()  # held while the disk is full
        self.env = {
            "PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin",
            "HOME": str(base / "home"),
            "TMPDIR": str(self.disk),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "MIDWATCH_HOME": str(self.home),
            "PYTHONPATH": str(self.product),
            "MIDWATCH_DEBUG": "1",  # so that an internal error leaves a traceback
            "SCRATCH": str(self.scratch),
            "MIDWATCH_THEIRS": str(self.repo),
            "SOAK_CLOCK": str(self.clock),
        }

    def build(self, tasks, seed):
        for folder in (self.scratch / "deeds", self.base / "home"):
            folder.mkdir(parents=True)
        shutil.copytree(Path(midwatch.__file__).parent, self.product / "midwatch")
        shutil.copy(HERE / "sitecustomize.py", self.product)
        shutil.copy(HERE / "agent.sh", self.scratch)
        self.clock.write_bytes(bytes(8))
        settings = {"user.name": "Operator", "user.email": "operator@example.com", "gc.auto": "0"}
        for setting in settings.items():
            self.git("config", "--global", *setting, cwd=self.base)
        self.init(self.repo, {"midwatch.toml": CONFIG})
        self.git("branch", "theirs")
        (self.repo / "shared.txt").write_text("stashed\n")
        self.git("stash", "-q")
        self.at_first = self.belongings()
        self.tasks, self.stormy = tasks, int(tasks * STORMY_SHARE)
        self.gate = f"t{self.stormy + 1}"  # paused during the storm; the later tasks wait for it
        self._draw(random.Random(seed))

    def init(self, repo, files):
        usual = {"test.sh": TEST, "shared.txt": "nobody\n", "work/README": "A file a task\n"}
        for name, text in (usual | files).items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text.replace("AGENT", str(self.scratch / "agent.sh")))
        self.git("init", "-q", "-b", "trunk", cwd=repo)
        self.git("add", ".", cwd=repo)
        self.git("commit", "-q", "-m", "Begin", cwd=repo)

    def belongings(self):
        """What is the operator's, by name."""
        refs = self.git("for-each-ref").splitlines()
        names = ("shared.txt", "test.sh", ".git/config", ".git/HEAD", ".git/logs/refs/stash")
        files = {name: (self.repo / name).read_bytes() for name in names}
        return files | {"refs": [ref for ref in refs if not re.search("/midwatch/|/trunk$", ref)]}

    def _draw(self, dice):
        tables = []
        for number in range(1, self.tasks + 1):
            tables.append(f'[[task]]\nid = "t{number}"\ntitle = "Task {number}"\n')
            if number > self.stormy + 1:
                tables.append(f'after = "{self.gate}"\n')
            elif 1 < number <= self.stormy and dice.random() < 0.1:
                tables.append(f'after = "t{dice.randrange(1, number)}"\n')
            deeds = list(WORKER_DEEDS[number - 1 : number])  # even a short night has each
            while dice.random() < 0.2:
                deeds += [dice.choice(WORKER_DEEDS)] * dice.choice((1, 1, 1, 2, 3))
            self.write_deeds(f"t{number}.worker", deeds)
            if dice.random() < 0.1:
                self.write_deeds(f"t{number}.reviewer", [dice.choice(REVIEWER_DEEDS)])
        leading = [dice.choice((*LEADER_DEEDS, *["honest"] * 12)) for _ in range(self.tasks)]
        self.write_deeds("leader.leader", ["honest", *leading])
        (self.base / "tasks.toml").write_text("".join(tables))

    def write_deeds(self, name, deeds):
        lines = (f"{turn} {deed}\n" for turn, deed in enumerate(deeds, 1))
        (self.scratch / "deeds" / name).write_text("".join(lines))

    def git(self, *args, input=None, cwd=None):
        done = subprocess.run(
            ["git", *args],
            cwd=cwd or self.repo,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"git {' '.join(args)}: {done.stderr}"
        return done.stdout

    def start(self, *args, stdout=subprocess.DEVNULL, cwd=None, env=None):
        with (self.scratch / "midwatch.log").open("ab") as errors:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "midwatch", *args],
                cwd=cwd or self.repo,
                env=env or self.env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=errors,
                start_new_session=True,
            )

    def is_in_control(self, goal, process):
        lock = self.home / "goals" / goal / "controller.lock"
        return lock.exists() and lock.read_text() == str(process.pid)

    def launches(self):
        """The turn and the deed of each."""
        lines = map(str.split, self.lines("agents.log"))
        return [words[1:] for words in lines if words[0] == "launched"]

    def lines(self, name):
        path = self.scratch / name
        return path.read_text(errors="replace").splitlines() if path.exists() else []

    def processes(self):
        """Every live process of this night, known by the environment that it inherited."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if pid != os.getpid() and process.environ().get("SCRATCH") == str(self.scratch):
                    found.append(process)
        return found
