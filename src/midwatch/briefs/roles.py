"""What each role is told, besides the common frame."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from midwatch.briefs import measures
from midwatch.briefs.frame import Situation, bullets, described, framed, quoted
from midwatch.core.records import Candidate, Experiment, Question, Task
from midwatch.core.states import GoalState, TaskState
from midwatch.core.text import clip, count
from midwatch.wording import findings

_CONTEXT = "What the task list says above this task. Follow its rules, but do only the task"


class Neighbours(NamedTuple):
    """What a worker is told of the other tasks and of its own past."""

    landed: Sequence[str]
    others: Sequence[str]
    held: Sequence[str]
    reviews: Sequence[str]
    experiments: Sequence[Experiment] = ()
    context: str = ""  # from its task list


def worker_brief(now: Situation, around: Neighbours, conflicts: Sequence[str]) -> str:
    task, work = now.task, ""
    earlier = [each for each in around.reviews if each.partition(": ")[2] not in task.feedback]
    if now.launch.work:
        work = "It is in the worktree and has not landed. `git diff HEAD` shows it."
    if conflicts:
        work += (
            "\nThe branch has moved, and your work conflicts with it. Both sides are in the files: "
            "after <<<<<<< what has landed on the branch, and after ======= your own. Keep what "
            "both meant, and remove the markers:\n"
        )
    assignment = measures.assignment(now.goal) if task.is_experiment else ""
    sections = {
        f"Your task: {task.id}": assignment or described(task, now.goal),
        _CONTEXT: quoted(around.context),
        "What has been tried, in the workers' own words": measures.history(around.experiments),
        "Numbers that your change may not worsen": measures.ratchets(now.goal),
        "The only paths that you may change": bullets(task.scope),
        "Already on the branch": bullets(around.landed),
        "Other tasks, which are not yours": bullets(around.others),
        "Tasks held for the operator: not on the branch, and not yours to redo": bullets(
            around.held, 1_000
        ),
        "What earlier reviews of this task found": bullets(earlier, 2_500),
        "Your work so far": work + bullets(conflicts),
    }
    return framed(now, sections, task.checks)


def leader_brief(now: Situation, tasks: Sequence[Task], asked: Sequence[Question]) -> str:
    goal, settings = now.goal, now.goal.settings
    duty = (
        "You plan the goal as tasks for workers, deal with what goes wrong, and say when it is "
        f"met. You write no code. {count(settings.workers, 'worker')} can work at once, and "
        f"{count(goal.turn_limit - goal.turns - 1, 'more turn')} may be spent in all. Your "
        f"worktree holds the branch; `git log -p {goal.start[:12]}..HEAD` shows what has landed."
    )
    if goal.state is GoalState.DRAFT:
        duty += " The goal is a draft: no task starts until the operator has approved your plan."
    sections = {
        "Your duty": duty,
        "Open tasks": bullets([_row(t) for t in tasks if not t.state.closed], 7_000),
        "Closed tasks": bullets([_row(t) for t in tasks if t.state.closed], 3_000),
        "Questions that the operator has not answered yet": bullets([q.text for q in asked], 1_000),
    }
    return framed(now, sections)


class Submission(NamedTuple):
    candidate: Candidate
    lane: int
    summary: str
    patch: str


def reviewer_brief(
    now: Situation,
    task: Task,
    submissions: Sequence[Submission],
    reviews: Sequence[str],
    context: str = "",
) -> str:
    how = "The files in your worktree have the change."
    if len(submissions) > 1:
        how = (
            f"{len(submissions)} workers did this task apart, in lanes. Compare their changes and "
            "choose one. The first is in your worktree."
        )
    sections = {f"The task to review: {task.id}": described(task, now.goal)}
    sections |= {"What the task list says above this task": quoted(context), "The change": how}
    sections["What earlier reviews of this task found"] = bullets(reviews, 2_500)
    for number, (candidate, lane, summary, patch) in enumerate(submissions, 1):
        verdict = candidate.verdict
        notes = findings.notes(verdict.findings) + findings.flags(verdict) if verdict else []
        part = "" if candidate.closes else "It is a step, and does not claim to finish the task.\n"
        said = f"The worker says: {summary}" if summary else "The worker gave no summary."
        about = f"{part}{said}\n{bullets(notes)}"
        title = f"Lane {lane}" if len(submissions) > 1 else "What is known of it"
        shown = f"`git diff {candidate.onto} {candidate.commit}`"
        diff = textwrap.indent(clip(patch, 20_000 // len(submissions)), "    ", lambda _: True)
        sections[title] = (
            f"{clip(about, 12_000 // len(submissions))}\n\nThe diff, which {shown} and the file "
            f".git/change-{number}.diff give in full:\n\n{diff}"
        )
    return framed(now, sections, task.checks)


def _row(task: Task) -> str:
    given = task.source[5:] if task.source and task.source.startswith("plan ") else ""
    said = task.summary if task.state is TaskState.DONE and task.summary else task.note
    name = f"t{task.number}" + (f" ({given})" if given else "")
    return f"{name}, {task.state}: {task.title}" + (f". {said}" if said else "")
