"""A worker's brief. It is rebuilt for every turn, and is enough for an agent with no memory."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template

from msgspec import Struct

from midwatch.agents import DRIVERS
from midwatch.core import durations
from midwatch.core.jobs import Launch
from midwatch.core.records import Goal, Message, Task
from midwatch.core.results import Role
from midwatch.core.text import clip, one_line

LISTED = 15  # landed commits, and tasks to come


class Situation(Struct, frozen=True):
    goal: Goal
    task: Task
    launch: Launch
    port: int
    landed: Sequence[str]  # subjects, oldest first
    to_come: Sequence[str]  # titles
    messages: Sequence[Message]
    conflicts: Sequence[str]


def worker_brief(now: Situation) -> str:
    """The operator's own words are whole. The budgets of the rest add up to under 32 KB."""
    goal, task, launch = now.goal, now.task, now.launch
    whole_goal = (task.details or task.title) == goal.objective
    heard = [message.text for message in now.messages if message.consumed]
    sections = {
        f"Your task: {task.id}, turn {task.turns + 1}": (
            "All of the goal above." if whole_goal else f"{task.title}\n\n{task.details}"
        ),
        "The only paths that you may change": "\n".join(task.scope),
        "Already on the branch": _bullets(now.landed),
        "Other tasks, which are not yours": _bullets(now.to_come),
        "Your last summary": clip(task.summary, 3_000),
        "Your work so far": _work_so_far(launch, now.conflicts),
        "What happened to your last turn": clip(task.feedback, 13_000),
        "Earlier messages and answers": clip("\n\n".join(heard), 4_000),
        "New messages and answers": "\n\n".join(m.text for m in now.messages if not m.consumed),
    }
    return _template("frame.md").substitute(
        role=Role.WORKER,
        objective=goal.objective,
        assignment="\n\n".join(f"# {h}\n\n{text.strip()}" for h, text in sections.items() if text),
        checks=_checks([*goal.settings.checks, *task.checks]),
        time_limit=durations.show(launch.time_limit),
        port=now.port,
        reporting=DRIVERS[launch.agent.kind].reporting,
        result=_template("worker.md").template,
    )


def _work_so_far(launch: Launch, conflicts: Sequence[str]) -> str:
    if launch.work is None:
        return ""
    text = "It is in the worktree and has not landed. `git diff HEAD` shows it."
    if conflicts:
        text += (
            "\nThe branch has moved, and your work conflicts with it. Both sides are in the files, "
            "the branch's first and then yours. Resolve each of these and remove the markers:\n"
        )
    return text + _bullets(conflicts)


def _checks(commands: Sequence[str]) -> str:
    if not commands:
        return "The operator has switched the checks off, so test your work with extra care."
    listed = "\n".join(f"    {line}" for command in commands for line in command.splitlines())
    return (
        "What you report is only a claim. Midwatch runs these commands itself, on a fresh checkout "
        f"of your work, and it lands only if they pass. Run them before you finish:\n\n{listed}"
    )


def _bullets(lines: Sequence[str]) -> str:
    return clip("\n".join(f"- {one_line(line, 160)}" for line in lines), 2_000)


@cache
def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text(encoding="utf-8"))
