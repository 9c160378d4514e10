"""The report as Markdown, for a terminal or the body of a pull request."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from midwatch.core.states import TaskState
from midwatch.operations.reading.notes import NoteStatus
from midwatch.operations.reading.report import Report, TaskReport
from midwatch.views import evidence, measures, outline, words
from midwatch.views.evidence import Fact
from midwatch.views.inert import cell, code, text
from midwatch.views.outline import Need
from midwatch.views.words import short

_NEEDS, _TIMED_OUT, _REPLANS = "Needs you", "Decided by time-out", "Replans"
_LEFT, _LANDED, _UNCHANGED = "Not done", "Landed", "Needed no change"
_GOAL, _EXPERIMENTS, _SPENT, _NEXT = "Goal", "Experiments", "Spent", "Next"
_NOTES = "What the agents say that they have learned"

# What gives way to a limit, in this order: a section's details, or with True its entries.
_SACRIFICES = (
    (_NOTES, True),
    *((title, False) for title in (_SPENT, _UNCHANGED, _EXPERIMENTS, _LANDED, _LEFT, _GOAL)),
    *((title, True) for title in (_UNCHANGED, _EXPERIMENTS, _LANDED, _LEFT)),
    *((title, False) for title in (_REPLANS, _TIMED_OUT)),
    *((title, True) for title in (_REPLANS, _GOAL, _SPENT, _NEXT, _TIMED_OUT)),
    (_NEEDS, False),
    (_NEEDS, True),
)


@dataclass
class _Entry:
    text: str
    brief: str
    wary: bool = False  # the last of its section to give way


_Sections = dict[str, list[_Entry]]


def report_markdown(report: Report, limit: int | None = None) -> str:
    """With `limit`, at most that many characters, and a last line on what is left out.

    What needs the operator gives way only when it alone is over the limit, and is then counted.
    """
    needs = outline.needs(report.goal)
    line = outline.headline(report, needs)
    head = f"**{line.verdict}.** {line.detail}.\n"
    sections = _sections(report, needs)
    whole = head + _joined(sections)
    if limit is None or len(whole) <= limit:
        return whole
    rest = f"`midwatch report {report.goal.id}` has it all.\n"
    if note := _shrink(sections, len(whole) + len(rest) - limit):
        return head + _joined(sections) + note + rest
    return next((last for last in (f"{head}\n{rest}", rest) if len(last) <= limit), "")


def _heading(title: str) -> str:
    return f"\n## {title}\n\n"


def _joined(sections: _Sections) -> str:
    bodies = {title: "".join(e.text for e in entries) for title, entries in sections.items()}
    return "".join(_heading(title) + body for title, body in bodies.items() if body)


def _shrink(sections: _Sections, excess: int) -> str | None:
    """Cut until there is room for the note on the cuts, and return that. None if there never is."""
    shortened, dropped = set[str](), Counter[str]()
    for title, drop in _SACRIFICES:
        entries = sections[title]
        dearest_first = sorted(entries, key=lambda entry: not entry.wary)
        for entry in reversed(dearest_first):
            kept = "" if drop else entry.brief
            if len(kept) >= len(entry.text):
                continue
            excess, entry.text = excess - len(entry.text) + len(kept), kept
            shortened.add(title)
            dropped[title] += drop
            if dropped[title] == len(entries):
                excess -= len(_heading(title))
            if excess < 0 and excess + len(note := _note(sections, shortened, dropped)) <= 0:
                return note
    return None


def _note(sections: _Sections, shortened: set[str], dropped: Counter[str]) -> str:
    def part(title: str) -> str:
        gone, every = dropped[title], len(sections[title])
        if gone == every == 1:
            return f'"{title}"'
        return f'{gone:,} of {every:,} under "{title}"' if gone else f'details under "{title}"'

    return f"\nLeft out to fit: {', '.join(part(t) for t in sections if t in shortened)}. "


def _sections(report: Report, needs: list[Need]) -> _Sections:
    goal, groups = report.goal, outline.groups(report)
    about = [Fact("Branch", f"`{goal.branch}` at {goal.head[:8]}"), *outline.remarks(goal)]
    about += outline.numbers(goal)
    steps = (f"{step.label}: {code(step.text)}" for step in outline.next_steps(goal))
    return {
        _NEEDS: [_need(need) for need in needs],
        _GOAL: [_entry(text(goal.objective, 1_000), about)],
        _EXPERIMENTS: _experiments(report),
        _TIMED_OUT: list(_timed_out(report)),
        _REPLANS: list(_replans(report)),
        _LEFT: [_task(task) for task in groups.left],
        _LANDED: [_task(task) for task in groups.landed],
        _UNCHANGED: [_task(task) for task in groups.unchanged],
        _NOTES: [_learned(note) for note in report.notes],
        _SPENT: [_entry(words.spend(goal.usage), outline.shares(report))],
        _NEXT: [_entry(step, []) for step in steps],
    }


def _rows(facts: Iterable[Fact], limit: int = 1_000) -> str:
    return "".join(
        f"  - {f'**{fact.label}:**' if fact.wary else f'{fact.label}:'} {text(fact.text, limit)}\n"
        for fact in facts
        if fact.text
    )


def _entry(line: str, facts: list[Fact]) -> _Entry:
    wary = [fact for fact in facts if fact.wary]
    return _Entry(f"- {line}\n{_rows(facts)}", f"- {line}\n{_rows(wary, 200)}", bool(wary))


def _need(need: Need) -> _Entry:
    lead = f"- **{need.kind.capitalize()}{(f' {need.subject}' if need.subject else '')}:**"
    commands = "".join(f"  - {code(command)}\n" for command in need.commands)
    return _Entry(
        f"{lead} {text(need.text, 2_000)}\n{_rows(need.facts)}{commands}",
        f"{lead} {text(need.text, 100)} {code(need.commands[0])}\n",
        wary=not need.subject,
    )


def _learned(note: NoteStatus) -> _Entry:
    keep, drop = (code(f"midwatch notes --{verb} {note.id}") for verb in ("keep", "drop"))
    choice = "kept" if note.kept else f"{keep} or {drop}"
    return _entry(f"**{short(note.id)}** {text(note.text, 300)} ({choice})", [])


def _task(task: TaskReport) -> _Entry:
    remark = ""
    if task.state is not TaskState.DONE:
        remark = f" ({words.task_state(task)})"
    elif len(task.landings) == 1 and (landing := task.landings[0]).subject == task.title:
        remark = f" ({landing.commit[:8]}, {evidence.size(landing.size)})"
    return _entry(f"**{short(task.id)}** {text(task.title, 200)}{remark}", evidence.facts(task))


def _experiments(report: Report) -> list[_Entry]:
    """A table, whose head goes with the first row, which is the last to give way."""
    rows = measures.rows(report.goal, report.experiments)
    columns = ["Task", "Value", "Result", "Idea", "Metrics"][: 4 + any(r.metrics for r in rows)]
    head, entries = f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|\n", list[_Entry]()
    for row in rows:
        cells = [short(row.task), row.value, f"{row.state}: {row.detail}", row.idea, row.metrics]
        full, brief = (
            f"{head}| {' | '.join(cell(each, limit) for each in cells[: len(columns)])} |\n"
            for limit in (400, 60)
        )
        entries.append(_Entry(full, brief, wary=bool(head) or row.state == "kept"))
        head = ""
    return entries


def _timed_out(report: Report) -> Iterator[_Entry]:
    for question in report.goal.timed_out:
        lead = (
            f"- **{short(question.id)}**{(f' ({short(question.task)})' if question.task else '')}"
        )
        taken = [Fact("Taken", question.answer or "")]
        full, brief = (f"{lead} {text(question.text, n)}\n{_rows(taken, n)}" for n in (1_000, 100))
        yield _Entry(full, brief)


def _replans(report: Report) -> Iterator[_Entry]:
    for each in report.replans:
        lead = f"- At {words.when(each.at)}\n"
        facts = outline.replan(each)
        yield _Entry(lead + _rows(facts), lead + _rows(facts, 100))
