"""A goal at a glance: `status`."""

import time
from collections.abc import Iterator, Sized

from midwatch.core.states import TaskState
from midwatch.core.text import count, first_line, one_line, some
from midwatch.operations.reading.status import GoalStatus, Status, TaskStatus
from midwatch.views import measures, words
from midwatch.views.terminal import parts, running, spending, team
from midwatch.views.terminal.page import BLANK, Fit, Line, Span, field, line, section, verbatim

_TASKS = 20
_QUESTIONS = 5


def overview(status: Status, *, everywhere: bool) -> Iterator[Line]:
    """Each unfinished goal in full and the others in a line. With none unfinished, the latest."""
    if not status.goals:
        where = "There is no goal." if everywhere else "This repository has no goal."
        yield line(f"{where} Start one: ", ('midwatch run "OBJECTIVE"', "cyan"))
        return
    full = [g for g in status.goals if g.state.open or g.running] or status.goals[-1:]
    for number, goal in enumerate(full):
        if number:
            yield BLANK
        yield from describe(goal, repo=everywhere)
    shown = {goal.id for goal in full}
    others = [goal for goal in status.goals if goal.id not in shown]
    width = max((len(goal.id) for goal in others), default=0)
    yield from section("Finished goals", (_goal_row(goal, width, everywhere) for goal in others))


def describe(goal: GoalStatus, *, repo: bool, whole: bool = False) -> Iterator[Line]:
    state = parts.styled(words.goal_state(goal))
    yield line((goal.id, "bold"), "  ", state, "  ", _missed(goal), (words.tally(goal), "dim"))
    yield field("objective", goal.objective if whole else one_line(goal.objective, 200))
    if repo:
        yield field("repository", goal.repo)
    yield field("branch", goal.branch, (f" at {goal.head[:8]}", "dim"))
    if goal.merged_into:
        yield field(
            "merged", f"into {goal.merged_into}", "" if goal.merged else ", but not its latest"
        )
    if goal.pull_request:
        yield field("pr", goal.pull_request)._replace(fit=Fit.LEAVE)
    if whole:
        yield field("from", goal.start[:8])
    yield from team.roles(goal, whole=whole)
    yield field("checks", "\n".join(goal.checks) or ("none (--no-check)", "yellow"))
    yield from numbers(goal)
    if standing := goal.standing:
        yield field("rounds", f"{words.rounds(standing)}\n{words.round_command(standing)}".strip())
    yield field("spent", words.spend(goal.usage, goal.turn_limit))
    if goal.state.open and (left := spending.what_is_left(goal.left, goal.agent_budgets)):
        yield field("left", "\n".join(left))
    if goal.waiting:
        yield field("waiting", (parts.labelled(goal, goal.waiting), "yellow"))
    if goal.waiting and not (goal.controller or goal.awaits_approval):
        yield field("to go on", (run_command(goal), "cyan"))._replace(fit=Fit.LEAVE)
    yield from flags(goal, None if whole else _QUESTIONS)
    yield from undelivered(goal)
    yield from section("Running", running.rows(goal, time.time()))
    yield from team.plan(goal, None if whole else _TASKS) or section(
        "Tasks", _tasks(goal, None if whole else _TASKS)
    )
    yield from section("Experiments", _experiments(goal, None if whole else _TASKS))
    yield from team.notes(goal, None if whole else _QUESTIONS)
    yield from () if whole else team.timed_out(goal, _QUESTIONS)
    yield from section("Questions for you", open_questions(goal, None if whole else _QUESTIONS))
    if goal.awaits_approval:
        go_on = [] if goal.controller else [(run_command(goal), "go on, after either")]
        yield from section("Next", parts.commands([*team.draft_steps(goal), *go_on]))


def numbers(goal: GoalStatus) -> Iterator[Line]:
    """The measure and the ratchets."""
    styles = {"Best": "bold", "Target": "yellow" if measures.is_missed(goal) else ""}
    for label, text in measures.about(goal):
        yield field(label.lower(), (text, styles.get(label, "")))


def _missed(goal: GoalStatus) -> Span:
    return "target missed  " if measures.is_missed(goal) else "", "bold yellow"


def _experiments(goal: GoalStatus, limit: int | None) -> Iterator[Line]:
    """The latest."""
    begun = [task for task in goal.tasks if task.is_experiment and not task.is_spare]
    shown = begun[-limit:] if limit else begun
    if earlier := len(begun) - len(shown):
        yield line((f"{earlier:,} earlier: midwatch show {goal.id}", "dim"), indent=2)
    width = id_width(shown)
    for task in shown:
        yield from task_rows(task, width)


def flags(goal: GoalStatus, limit: int | None) -> list[Line]:
    width = id_width(goal.flagged)

    def rows(task: TaskStatus) -> Iterator[Line]:
        lead = f"  {parts.label(task.id):<{width}}  "
        yield from (Line([(flag, "yellow")], [lead]) for flag in task.flags)
        yield verbatim((f"midwatch diff {task.id}", "cyan"), indent=len(lead))

    listed = parts.at_most(limit, goal.flagged, rows, f"midwatch show {goal.id}")
    return section("Flagged by the guard: read before you merge", listed)


def undelivered(goal: GoalStatus) -> list[Line]:
    rows = (
        f"{count(each.count, 'notification')} to {each.destination}: {each.fault}; "
        + ("given up" if each.given_up else "to be tried again")
        for each in goal.undelivered
    )
    return section("Not sent", (line((row, "yellow"), indent=2) for row in rows))


def open_questions(goal: GoalStatus, limit: int | None) -> Iterator[Line]:
    rest = f"midwatch show {goal.id}"
    return parts.at_most(limit, goal.open_questions, parts.question_lines, rest)


def run_command(goal: GoalStatus) -> str:
    return parts.in_repository(goal, words.go_on_command(goal))


def task_rows(task: TaskStatus, width: int) -> Iterator[Line]:
    state = parts.styled(words.task_state(task), 9)
    lead = [f"  {parts.label(task.id):<{width}}  ", state, "  "]
    commits = [commit[:8] for commit in task.commits]
    if task.state is TaskState.DONE and not task.is_experiment:
        landed = "no change" if task.no_change else some(commits, 2)
        yield Line([task.title, (f"  {landed}", "dim"), _mark(task.flags)], lead)
        return
    yield Line([task.title, _mark(task.flags)], lead)
    if why := reason(task):
        yield line((why, "dim"), indent=width + 15)


def _mark(flagged: Sized) -> Span:
    return "  flagged" if flagged else "", "bold yellow"


def reason(task: TaskStatus) -> str:
    """Where an unfinished task stands, beyond its state."""
    if task.state is TaskState.BLOCKED:
        return f"after {some([parts.label(id) for id in task.after])}"
    if task.not_kept:
        return task.note.removeprefix("not kept: ")
    if task.gain and task.state is TaskState.DONE:
        return f"{task.gain}; landed {task.commits[-1][:8]}"
    return "" if task.note == task.state or task.stage else task.note


def id_width(tasks: list[TaskStatus]) -> int:
    return max((len(parts.label(task.id)) for task in tasks), default=0)


def _tasks(goal: GoalStatus, limit: int | None) -> Iterator[Line]:
    tasks = [task for task in goal.tasks if not task.is_experiment]
    width = id_width(tasks)
    if limit and len(tasks) > limit + 1:
        tasks = sorted(tasks, key=words.urgency)
    rest = f"midwatch show {goal.id}"
    return parts.at_most(limit, tasks, lambda task: task_rows(task, width), rest)


def _goal_row(goal: GoalStatus, width: int, repo: bool) -> Line:
    about: list[Span] = [first_line(goal.objective), (f"  {goal.repo}" if repo else "", "dim")]
    about[:0] = [_missed(goal), ("flagged  " if goal.flagged else "", "bold yellow")]
    return Line(about, [f"  {goal.id:<{width}}  ", parts.styled(goal.state, 9), "  "], Fit.CUT)
