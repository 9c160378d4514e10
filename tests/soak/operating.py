"""The operator, who meddles at random and now and then deals with whatever waits."""

import json
import subprocess
from collections import Counter

from soak.stage import BRANCH, GOAL

_ANSWERS = {"approval": "reject", "worker": "The first", "stall": "wait", "notice": "ok"}


def answers(goal, **others):
    """Each question that waits, with its answer. The rest go away by themselves."""
    for question in goal["questions"]:
        if question["state"] == "open" and question["topic"] not in ("obstacle", "rest"):
            yield question, (_ANSWERS | others).get(question["topic"], "retry")


class Operator:
    def __init__(self, stage):
        self._stage = stage
        self.commands = Counter()
        self.told = Counter()  # a message reopens a done task, which then lands again
        self.dropped = set()  # the turns whose work `drop` says that it took off the branch

    def command(self, *args):
        self.commands[args[0]] += 1
        process = self._stage.start(*args, stdout=subprocess.PIPE)
        try:
            return process.communicate(timeout=120)[0]
        finally:
            process.kill()

    def meddle(self, dice):
        launches = [turn for turn, _ in self._stage.launches() if turn.startswith(f"{GOAL}/")][-10:]
        busy = [task for turn in launches if (task := turn.split("/")[1]) != "leader"]
        task = dice.choice(busy or ["t1"])
        match dice.choice(("tell", "interrupt", "cancel", "pause", "add", "sync", "lead", "read")):
            case "tell" | "interrupt" as how:
                self.told[task] += 1
                self.command("tell", task, "Take care", *["--interrupt"] * (how == "interrupt"))
            case "cancel":
                self.command("cancel", task)
                self.command("retry", task)
            case "pause":
                self.command("pause", task)
                self.command("resume", task)
            case "add":
                self.command("add", GOAL, f"Extra {dice.random()}")
            case "sync":
                with self._stage.roomy:
                    (self._stage.repo / "trunk.txt").write_text(f"{dice.random()}\n")
                    self._stage.git("add", "trunk.txt")
                    self._stage.git("commit", "-q", "-m", "Go on meanwhile")
                self.command("sync", GOAL)
            case "lead":
                self.command("tell", GOAL, "How is it going?")
            case "read":
                self.command(*dice.choice((("logs", task), ("show", task), ("diff", task), ["gc"])))

    def drop(self, dice):
        """One of the last tasks to land. `attend` then has it done again."""
        trailers = "--format=%(trailers:key=Midwatch-Task,valueonly)"
        if not (latest := self._stage.git("log", "-5", trailers, BRANCH, "--", "work").split()):
            return False
        task = dice.choice(latest)
        file = f"{BRANCH}:work/{task.removeprefix(f'{GOAL}/')}.txt\n"
        turns = [
            w
            for w in self._stage.git("cat-file", "--batch", input=file).split()
            if w.startswith(f"{task}/")
        ]
        if json.loads(self.command("drop", task, "--json") or "{}").get("dropped"):
            self.dropped.update(turns)
            return True
        return False

    def attend(self, *, storm):
        if not (said := self.command("status", GOAL, "--json")):
            return
        (self._stage.scratch / "status.json").write_bytes(said)
        for goal in json.loads(said).get("goals", []):
            for question, answer in answers(goal):
                self.command("answer", question["id"], answer)
            for task in goal["tasks"]:
                if task["state"] in ("parked", "cancelled"):
                    self.command("retry", task["id"])
                if task["paused"] and not (storm and task["id"] == f"{GOAL}/{self._stage.gate}"):
                    self.command("resume", task["id"])
