"""The demo's leader, workers and reviewer. They act out story.toml, and no model runs."""

import os
import re
import subprocess
import sys
import time
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

Result = dict[str, object]
_LATE = "months"


class Act(Struct):
    """One turn of a worker."""

    says: list[str]
    result: Result
    files: dict[str, str] = {}
    edits: list[tuple[str, str, str]] = []  # a file, the old text and the new
    undo: bool = False
    careless: bool = False
    review: Result | None = None  # what the reviewer says of it, if not approval


class Part(Struct):
    """A task, and how its worker goes about it."""

    title: str
    details: str
    turns: list[Act]
    after: list[str] = []
    heard: dict[str, Act] = {}  # what it does once its brief has these words


class Story(Struct):
    tasks: dict[str, Part]

    def titled(self, brief: str) -> Part | None:
        return next((part for part in self.tasks.values() if f"\n{part.title}\n" in brief), None)

    def add(self, id: str) -> Result:
        part = self.tasks[id]
        task = {"title": part.title, "details": part.details, "after": part.after}
        return {"do": "add", "id": id, **task}


def _lead(story: Story, brief: str) -> Result:
    if "# Open tasks" not in brief and ("# Closed tasks" in brief or "ISO 8601" not in brief):
        _say("Reading the log of the branch", "No task is left")
        return {"summary": "Every task is closed.", "actions": [{"do": "finish"}]}
    if "# Open tasks" not in brief:
        _say("Reading dates.py and test_dates.py", "parse() knows calendar dates only")
        _say("Each new format can be its own module, so three can be written at once")
        note = {"do": "note", "text": "Use the standard library only. One module for each format."}
        adds = [story.add(id) for id in story.tasks if id != _LATE]
        return {"summary": "Three formats first, then what joins them.", "actions": [*adds, note]}
    if "A timedelta cannot" in brief and f"({_LATE})" not in brief:
        _say("Reading the worker's report on durations", "It is right: a month has no fixed length")
        replan = {
            "do": "replan",
            "assumed": "Every duration fits in a timedelta.",
            "found": "The length of a month depends on the day it starts.",
            "change": "Durations cover weeks and days. Months get a task of their own.",
        }
        retry = {"do": "retry", "task": "durations", "text": "Read weeks and days only."}
        return {"summary": "Months are split off.", "actions": [replan, retry, story.add(_LATE)]}
    _say("A real leader would act on this. A script can only keep to its plan")
    return {"summary": "The plan stands.", "actions": []}


def _work(part: Part | None, brief: str, turn: int) -> Result:
    if part is None:
        return {"outcome": "no_change", "summary": "The demo's script does not know this task."}
    acts = [part.turns[min(turn, len(part.turns)) - 1]]
    acts += [act for words, act in part.heard.items() if words in brief]
    last = acts[-1]
    _say(*last.says)
    if last.undo:
        _say("$ git checkout HEAD -- .")
        subprocess.run(["git", "checkout", "HEAD", "--", "."], check=True)
    for act in [] if last.undo else acts:
        for name, content in act.files.items():
            _say(f"Writing {name}")
            Path(name).write_text(content)
        for name, old, new in act.edits:
            if old in (content := Path(name).read_text()):
                _say(f"Editing {name}")
                Path(name).write_text(content.replace(old, new))
    if (last.files or last.edits) and not last.careless:
        _say("$ python -m unittest -q")
        subprocess.run([sys.executable, "-B", "-m", "unittest", "-q"], check=False)
    return last.result


def _review(part: Part | None) -> Result:
    _say("$ git diff HEAD --stat")
    subprocess.run(["git", "--no-pager", "diff", "HEAD", "--stat"], check=False)
    _say("Trying the edges")
    for act in part.turns if part else ():
        if act.review and all(Path(name).read_text() == text for name, text in act.files.items()):
            return act.review
    return {"verdict": "approve", "summary": "It does what the task asks."}


def _say(*lines: str) -> None:
    for line in lines:
        print(line, flush=True)
        time.sleep(float(sys.argv[1]))


def _made_up_usage(turn: str) -> dict[str, float]:
    read = 15_000 + zlib.crc32(turn.encode()) % 45_000
    return {"input_tokens": read, "output_tokens": read // 20, "cost_usd": round(read / 3e5, 2)}


def main() -> None:
    story = msgspec.toml.decode(Path(__file__).with_name("story.toml").read_bytes(), type=Story)
    brief, turn = Path(os.environ["MIDWATCH_BRIEF"]).read_text("utf-8"), os.environ["MIDWATCH_TURN"]
    print("(A script, not a model. Its tokens and cost are made up.)", flush=True)
    match os.environ["MIDWATCH_ROLE"]:
        case "leader":
            result = _lead(story, brief)
        case "reviewer":
            result = _review(story.titled(brief))
        case _:
            result = _work(story.titled(brief), brief, int(re.findall(r"\d+", turn)[-1]))
    result["usage"] = _made_up_usage(turn)
    Path(os.environ["MIDWATCH_RESULT"]).write_bytes(msgspec.json.encode(result))


if __name__ == "__main__":
    main()
