"""A goal's team, its plan, and the messages that it has been sent."""

from collections.abc import Iterable, Iterator

from midwatch.core.states import GoalState
from midwatch.core.text import clip, one_line, some
from midwatch.operations.reading.status import GoalStatus, moment
from midwatch.operations.reading.team import MessageStatus, Planned, Replanned
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import Line, field, line, section

_DETAILS = 800  # bytes of a planned task, unless the whole plan is wanted


def roles(goal: GoalStatus, *, whole: bool) -> Iterator[Line]:
    if whole or goal.leader or goal.reviewers or goal.workers > 1 or goal.lanes > 1:
        yield field("workers", ", then ".join(goal.agents), parts.pace(goal.workers, goal.lanes))
    if goal.reviewers:
        yield field("reviewer", ", ".join(goal.reviewers))
    if leader := goal.leader:
        yield field("leader", ", then ".join(leader.agents), ", ", parts.styled(leader.state))
        if leader.summary:
            yield field("", (leader.summary if whole else one_line(leader.summary, 300), "dim"))


def leaders_words(goal: GoalStatus) -> list[Line]:
    said = goal.leader.summary if goal.leader else ""
    return section("The leader says", [line(clip(said, 1_500), indent=2)] if said else [])


def plan(goal: GoalStatus, limit: int | None) -> list[Line]:
    width = max((len(parts.label(task.id)) for task in goal.plan), default=0)

    def rows(task: Planned) -> Iterator[Line]:
        yield Line([(task.title, "bold")], [f"  {parts.label(task.id):<{width}}  "])
        if task.details:
            yield line(clip(task.details, _DETAILS) if limit else task.details, indent=width + 4)
        for label, text in (
            ("after", some([parts.label(id) for id in task.after], limit or len(task.after))),
            ("scope", " ".join(task.scope)),
            *(("check", command) for command in task.checks),  # never clipped: it will be run
            ("lanes", str(task.lanes) if task.lanes > 1 else ""),
        ):
            if text:
                yield Line([text], [(f"{'':<{width + 4}}{label}  ", "dim")])

    return section("Plan", parts.at_most(limit, goal.plan, rows, f"midwatch show {goal.id}"))


def draft_steps(goal: GoalStatus) -> Iterator[tuple[str, str]]:
    if goal.state is GoalState.DRAFT:
        yield f'midwatch tell {goal.id} "TEXT"', "have the plan changed"
        yield f"midwatch start {goal.id}", "approve it"


def notes(goal: GoalStatus, limit: int | None) -> list[Line]:
    def rows(note: str) -> Iterator[Line]:
        yield Line([one_line(note, 300) if limit else note], ["  - "])

    listed = parts.at_most(limit, goal.notes, rows, f"midwatch show {goal.id}")
    return section("Notes for every brief", listed)


def replans(every: Iterable[Replanned]) -> Iterator[Line]:
    for each in every:
        rows = (field(name, getattr(each, name)) for name in ("assumed", "found", "change"))
        yield from section(f"Replanned at {moment(each.at)}", rows)


def messages(every: Iterable[MessageStatus]) -> Iterator[Line]:
    for message in every:
        lead = ["  ", parts.styled(message.fate, 11), " "]
        yield Line([clip(message.text, 1_000)], lead)
        where = f"in {parts.label(message.turn)}" if message.turn else ""
        if remark := message.reason or where:
            yield line((remark, "dim"), indent=14)


def timed_out(goal: GoalStatus, limit: int | None) -> list[Line]:
    listed = parts.at_most(limit, goal.timed_out, parts.answered_lines, f"midwatch show {goal.id}")
    return section("Decided by time-out", listed)
