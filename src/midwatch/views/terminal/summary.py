"""How a run ends: what landed, what did not and why, the cost, and what to type next."""

import sys
from collections.abc import Callable, Iterator

from midwatch.core.states import TaskState
from midwatch.core.text import count, some
from midwatch.operations.reading.status import GoalStatus, TaskStatus
from midwatch.views import measures, words
from midwatch.views.terminal import goals, page, parts, team
from midwatch.views.terminal.page import BLANK, Fit, Line, line, section

_ROWS = 10
_QUESTIONS = 3
_PLANNED = 50


def print_summary(goal: GoalStatus) -> None:
    page.print_lines(_describe(goal), page.Forgiving(sys.stdout))


def _describe(goal: GoalStatus) -> Iterator[Line]:
    width = goals.id_width(goal.tasks)

    def listed(
        tasks: list[TaskStatus], rows: Callable[[TaskStatus, int], Iterator[Line]]
    ) -> Iterator[Line]:
        return parts.at_most(_ROWS, tasks, lambda t: rows(t, width), f"midwatch show {goal.id}")

    landed = [task for task in goal.tasks if task.commits]
    unchanged = [task for task in goal.tasks if task.no_change]
    left = [t for t in goal.tasks if t.state is not TaskState.DONE and not t.is_spare]
    left.sort(key=words.urgency)
    state = words.goal_state(goal)
    unfinished = "standing" if goal.standing else "not finished"
    state = {"active": unfinished, "draft": "a draft"}.get(state, state)
    style = parts.style_of(state)
    if measures.is_missed(goal):
        state, style = "done, but missed its target", "yellow"
    yield BLANK
    yield line((f"{goal.id} is {state}", f"bold {style}"), f": {words.tally(goal)}.")
    if why := parts.labelled(goal, words.why_it_waits(goal)):
        yield Line([f"{why}."], [("Waiting: ", "yellow")])
    if goal.standing and goal.state.open:
        yield line(f"Rounds {words.rounds(goal.standing)}.")
    yield from _decisions(goal)
    yield from section("Measured", goals.numbers(goal))
    unchecked = "" if goal.checks else ", unchecked"
    yield from section(f"Landed on {goal.branch}{unchecked}", listed(landed, _landed_rows))
    yield from goals.flags(goal, _ROWS)
    yield from section("Needed no change", listed(unchanged, _unchanged_rows))
    yield from team.leaders_words(goal)
    yield from team.plan(goal, _PLANNED) or section("Not done", listed(left, goals.task_rows))
    yield from team.notes(goal, _ROWS) if goal.plan else ()
    yield from team.timed_out(goal, _ROWS)
    yield from section("Questions for you", goals.open_questions(goal, _QUESTIONS))
    yield from goals.undelivered(goal)
    yield from section("Spent", [line(words.spend(goal.usage), indent=2)])
    yield from section("Next", parts.commands(list(_next_steps(goal, bool(landed), left))))


def _decisions(goal: GoalStatus) -> Iterator[Line]:
    """Each hold, with all that waits behind it. The one that frees the most comes first."""
    dependants: dict[str, list[str]] = {}
    for task in goal.tasks:
        for earlier in task.after if task.state is TaskState.BLOCKED else ():
            dependants.setdefault(earlier, []).append(task.id)
    rows = []
    for question in goal.open_questions:
        freed, waiting = (
            dict[str, None](),
            [question.task] if question.held and question.task else [],
        )
        while waiting:
            later = [id for id in dependants.get(waiting.pop(), []) if id not in freed]
            freed |= dict.fromkeys(later)
            waiting += later
        if freed:
            rows.append(
                (
                    len(freed),
                    f"Deciding {question.id} unblocks {count(len(freed), 'task')}: "
                    f"{some(list(freed))}.",
                )
            )
    for _, text in sorted(rows, key=lambda row: -row[0])[:_QUESTIONS]:
        yield line((text, "yellow"))


def _landed_rows(task: TaskStatus, width: int) -> Iterator[Line]:
    remarks = [count(len(task.commits), "commit")] if len(task.commits) > 1 else []
    remarks += [] if task.state is TaskState.DONE else ["in part"]
    lead = f"  {parts.label(task.id):<{width}}  ", (task.commits[-1][:8], "green"), "  "
    yield Line([task.title, (f" ({', '.join(remarks)})" if remarks else "", "dim")], lead)
    if task.pull_request:
        yield line(task.pull_request, indent=width + 4)._replace(fit=Fit.LEAVE)


def _unchanged_rows(task: TaskStatus, width: int) -> Iterator[Line]:
    yield Line([task.title], [f"  {parts.label(task.id):<{width}}  "])
    yield line((task.note.removeprefix("no change needed: "), "dim"), indent=width + 4)


def _next_steps(
    goal: GoalStatus, landed: bool, left: list[TaskStatus]
) -> Iterator[tuple[str, str]]:
    active = goal.state.open
    yield from team.draft_steps(goal)
    parked = next((task for task in left if task.state is TaskState.PARKED), None)
    if tried := parked or next((task for task in left if task.turns), None):
        yield f"midwatch logs {tried.id}", "see what happened"
    if kept := next((task for task in left if task.unlanded_work), None):
        yield f"midwatch diff {kept.id}", "see its unlanded work"
    if parked:
        yield f"midwatch retry {parked.id}", "try it again"
    if active and goal.paused:
        yield f"midwatch resume {goal.id}", "lift the pause"
    if active and (paused := next((t for t in left if t.paused and not t.state.closed), None)):
        yield f"midwatch resume {paused.id}", "lift its pause"
    if active:
        when = ", after either" if goal.awaits_approval else ""
        yield goals.run_command(goal), f"go on{', once answered' if goal.open_questions else when}"
    if goal.measure and measures.is_missed(goal):
        more = f"midwatch run --goal {goal.id} --patience {2 * goal.measure.patience}"
        yield parts.in_repository(goal, more), "try for longer"
    if goal.open_questions or any(task.commits and not task.seen for task in goal.tasks):
        yield f"midwatch review {goal.id}", "decide on each task"
    if goal.usage.turns:
        yield f"midwatch report {goal.id}", "see the evidence; -o FILE.html for a page"
    if landed:
        yield f"midwatch diff {goal.id}", "read the change"
    if landed and not (goal.merged or any(task.pull_request for task in goal.tasks)):
        merge = parts.in_repository(goal, f"midwatch merge {goal.id}")
        take = "take what has landed" if left else "take it"
        yield merge, f"{take}, if the flags are fine" if goal.flagged else take
        if not goal.pull_request:
            yield f"midwatch pr {goal.id}", "or open a pull request"
    if not (landed or active):
        yield f"midwatch show {goal.id}", "see the details"
