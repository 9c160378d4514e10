"""The part of a run's view that is redrawn in place, below the events."""

from collections.abc import Iterator

from midwatch.core import durations
from midwatch.operations.reading.status import GoalStatus, moment
from midwatch.views import measures, words
from midwatch.views.terminal import parts, running, team
from midwatch.views.terminal.page import BLANK, Fit, Line, Span, line

_QUESTIONS = 2
_QUESTION_BYTES = 400
_DIFF_ROWS = 4


def describe(goal: GoalStatus, began: float, now: float, width: int, jobs: int) -> Iterator[Line]:
    """With nothing running, no part of it changes with the clock. `jobs` is the rows for them."""
    time = durations.show(int(now - began)) if goal.running else f"since {moment(began)}"
    progress = f"  {words.tally(goal)}"
    room = width - len(goal.id) - len(progress) - len("since 00:00:00") - 5
    yield BLANK
    heading = [(goal.id, "bold"), "  ", *_bar(goal, max(min(room, 30), 8)), progress]
    yield Line([*heading, (f"  {time}", "dim")], fit=Fit.CUT)
    yield line((words.spend(goal.usage, goal.turn_limit), "dim"), indent=2)
    if measure := goal.measure:
        aim = measures.target(goal)
        rest = "".join(f"; {s}" for s in (aim and f"target {aim}", measures.patience(measure)) if s)
        yield line(measures.result(measure), (rest, "dim"), indent=2)
    if goal.standing:
        yield line((f"rounds {words.rounds(goal.standing)}", "dim"), indent=2)
    yield from running.rows(goal, now, jobs)
    if goal.waiting:
        yield Line([parts.labelled(goal, goal.waiting)], [("  waiting: ", "yellow")])
    if goal.paused:
        yield line((f"midwatch resume {goal.id}", "cyan"), indent=2)
    if goal.awaits_approval:
        yield from parts.commands(list(team.draft_steps(goal)))
        yield line(("Type these in another terminal, and this run goes on.", "dim"), indent=2)


def questions(goal: GoalStatus) -> Iterator[Line]:
    """For a run that cannot take the answers itself."""
    yield from parts.at_most(
        _QUESTIONS,
        goal.open_questions,
        lambda question: parts.question_lines(question, _QUESTION_BYTES, _DIFF_ROWS),
        f"midwatch show {goal.id}",
    )
    if goal.open_questions:
        yield line(("Answer from another terminal, and this run goes on.", "dim"), indent=2)


def _bar(goal: GoalStatus, width: int) -> list[Span]:
    tasks = goal.tasks if goal.state != "draft" else []
    filled = width * sum(task.state.closed for task in tasks) // max(len(tasks), 1)
    if measure := goal.measure:  # the way to the target, or else to the end of its patience
        aim, start = measure.target, measure.start
        way = (measure.best - start) / (aim - start) if aim is not None and aim != start else None
        share = 1 if measure.reached else measure.misses / measure.patience if way is None else way
        filled = int(width * min(max(share, 0), 1))
    return [("━" * filled, "green"), ("─" * (width - filled), "dim")]
