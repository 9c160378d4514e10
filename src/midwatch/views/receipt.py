"""A task, a turn and a verdict as labelled facts."""

from midwatch.core import durations
from midwatch.core.results import LeaderResult, Result, ReviewResult
from midwatch.core.text import count
from midwatch.core.verdicts import Ruling
from midwatch.operations.reading.details import TaskDetail
from midwatch.operations.reading.receipts import Receipt, VerdictReceipt
from midwatch.operations.reading.status import moment
from midwatch.views import measures, words
from midwatch.views.evidence import Fact, stated
from midwatch.wording.actions import describe_action
from midwatch.wording.confinement import describe_confinement
from midwatch.wording.exits import describe_exit


def task(of: TaskDetail) -> list[Fact]:
    answered = (question for question in of.questions[-10:] if question.answer)
    return stated(
        [
            *(Fact("Flag", flag, True) for flag in of.flags),
            Fact("Details", of.details),
            Fact("Status", of.note or words.task_state(of)),
            Fact("Metrics", measures.metrics(of.experiment.metrics) if of.experiment else ""),
            Fact("Last words", of.summary),
            Fact("Scope", " ".join(of.scope)),
            *(Fact("Check", f"`{command}`") for command in of.checks),
            *(Fact("Answered", f"{words.short(q.id)}: {words.answer(q)}") for q in answered),
            Fact("Spent", words.spend(of.usage)),
        ]
    )


def turn(of: Receipt) -> list[Fact]:
    launch, agent = of.launch, of.launch.agent
    took = f", took {durations.show(of.settled_at - of.created_at)}" if of.settled_at else ""
    who = ", ".join(filter(None, [agent.name, agent.model, f"permissions {agent.permissions}"]))
    role = of.role + (f", in lane {of.lane}" if of.lane else "")
    calls = f", {count(of.tool_calls, 'tool call')}" if of.tool_calls else ""
    return stated(
        [
            *(Fact("Inconsistent", text, True) for text in of.inconsistencies),
            Fact("Note", of.note),
            *result(of.result),
            Fact("Fault", of.fault, True),
            Fact("Failure", of.failure.message if of.failure else "", True),
            Fact("Agent", who),
            Fact("Confined", describe_confinement(of.confinement) if of.confinement else ""),
            *(Fact("Captured", note) for note in of.left_out),
            Fact("Node", of.node or ""),
            Fact("Role", "the operator, attached" if launch.attached else role),
            Fact("Reviewed", ", ".join(map(words.short, of.reviewed))),
            Fact("Began", moment(of.created_at) + took),
            Fact("Usage", words.figures(of.usage) + calls),
            Fact("Phases", ", ".join(of.phases)),
            Fact("Next", "" if of.settled_at else of.recovery),
            Fact("Session", "resumed" if of.session.resumed else "new"),
            *(
                Fact("Brief" if d.prompt else "Message", f"{d.state}: {d.reason}".rstrip(": "))
                for d in of.deliveries
            ),
            *(Fact("Subagent", f"{c.id} {c.state}: {c.text}".rstrip(": ")) for c in of.children),
            Fact("Exit", describe_exit(of.exit) if of.exit else ""),
            _commit("Base", launch.base),
            _commit("Capture", of.capture),
            _commit("Landed", of.landed),
        ]
    )


def result(of: Result | None) -> list[Fact]:
    if of is None:
        return []
    summary = Fact("Summary", of.summary)
    if isinstance(of, ReviewResult):
        findings = (Fact("Finding", str(finding), True) for finding in of.findings)
        return stated([Fact("Verdict", of.verdict), summary, *findings])
    if isinstance(of, LeaderResult):
        return stated([summary, *(Fact("Action", describe_action(a)) for a in of.actions)])
    asked = Fact("Asked", of.question.text if of.question else "")
    return stated([Fact("Outcome", of.outcome), summary, Fact("To do", of.next), asked])


def verdict(of: VerdictReceipt) -> list[Fact]:
    held, stacked = of.ruling is Ruling.HELD, of.checked and of.checked != of.commit
    return stated(
        [
            Fact("Ruling", "The checks pass, but the guard holds it." if held else of.reason),
            _commit("Checked with", of.checked if stacked else None),
            *(Fact("Finding", text, True) for text in of.findings if held),
            *(Fact("Flag", text, True) for text in of.flags),
            *(Fact("Evidence", text) for text in of.notes),
        ]
    )


def _commit(label: str, commit: str | None) -> Fact:
    return Fact(label, f"`{commit[:8]}`" if commit else "")
