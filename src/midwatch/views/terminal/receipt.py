"""A turn's receipt."""

from collections.abc import Iterator

from midwatch.core import durations
from midwatch.core.results import LeaderResult, ReviewResult
from midwatch.core.states import Phase
from midwatch.core.text import count, one_line
from midwatch.core.verdicts import Ruling, Status
from midwatch.operations.reading.receipts import Receipt, VerdictReceipt
from midwatch.operations.reading.status import moment
from midwatch.views import words
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import Fit, Line, field, line, section
from midwatch.wording.actions import describe_action
from midwatch.wording.confinement import describe_confinement
from midwatch.wording.exits import describe_exit


def describe(receipt: Receipt) -> Iterator[Line]:
    settled = receipt.settled_at
    yield line((receipt.id, "bold"), "  ", "settled" if settled else ("under way", "cyan"))
    if receipt.note:
        yield field("note", receipt.note)
    missing = [phase for phase in list(Phase)[1:] if phase not in receipt.phases]
    to_come = f"{'; ' if receipt.phases else ''}not yet {', '.join(missing)}" if missing else ""
    yield field("phases", (", ".join(receipt.phases), "green"), (to_come, "dim"))
    yield field("recovery", receipt.recovery)
    took = f", took {durations.show(settled - receipt.created_at)}" if settled else ""
    yield field("began", moment(receipt.created_at), took)
    calls = f", {count(receipt.tool_calls, 'tool call')}" if receipt.tool_calls else ""
    yield field("usage", words.figures(receipt.usage), calls)
    if receipt.landed:
        yield field("landed", (receipt.landed[:8], "green"))
    problems = (line((text, "red"), indent=2) for text in receipt.inconsistencies)
    yield from section("Inconsistent", problems)
    yield from section("Launch", _launch(receipt))
    yield from section("Result", _result(receipt))
    children = (
        field(child.state, (child.id, "dim"), f"  {child.text}".rstrip())
        for child in receipt.children
    )
    yield from section("Subagents", children)
    for verdict in receipt.verdicts:
        yield from section("Verdict", verdict_lines(verdict))
    for review in receipt.reviews:
        said = _review(review.result) if review.result else [field("verdict", "none")]
        yield from section(f"Review by {review.agent}, in {review.turn}", said)


def _launch(receipt: Receipt) -> Iterator[Line]:
    launch, session = receipt.launch, receipt.session
    agent = launch.agent
    model = f", model {agent.model}" if agent.model else ""
    kind = f" ({agent.kind})" if agent.kind != agent.name else ""
    yield field("agent", f"{agent.name}{kind}{model}, permissions {agent.permissions}")
    if receipt.confinement:
        yield field("confined", describe_confinement(receipt.confinement))
    if receipt.node:
        yield field("node", receipt.node)
    lane = f", in lane {receipt.lane}" if receipt.lane else ""
    of = f" of {', '.join(receipt.reviewed)}" if receipt.reviewed else ""
    yield field("role", "the operator, attached" if launch.attached else receipt.role + lane + of)
    work = f", with unlanded work {launch.work[:8]}" if launch.work else ""
    yield field("base", launch.base[:8], work)
    yield field(
        "session",
        "resumed" if session.resumed else "new",
        (f" {session.handle or ''}".rstrip(), "dim"),
    )
    for delivery in receipt.deliveries:
        why = f": {delivery.reason}" if delivery.reason else ""
        yield field("brief" if delivery.prompt else "message", parts.styled(delivery.state), why)
        yield from (field("", (one_line(text, 300), "dim")) for text in delivery.messages)
    yield field("", (f"midwatch show {receipt.id} --brief", "dim"))


def _result(receipt: Receipt) -> Iterator[Line]:
    if isinstance(result := receipt.result, ReviewResult):
        yield from _review(result)
    elif isinstance(result, LeaderResult):
        if result.summary:
            yield field("summary", words.quoted(result.summary))
        yield from (field("action", describe_action(action)) for action in result.actions)
    elif result:
        yield field("outcome", result.outcome)
        asked = result.question.text if result.question else ""
        for label, text in (("summary", result.summary), ("next", result.next), ("asked", asked)):
            if text:
                yield field(label, words.quoted(text))
    if receipt.fault:
        yield field("fault", (receipt.fault, "red"))
    if failure := receipt.failure:
        cause = failure.cause.replace("_", " ")
        yield field(
            "failure", (f"cause: {cause}; stage: {failure.stage}\n", "red"), failure.message
        )
    if receipt.exit:
        yield field("exit", describe_exit(receipt.exit))
    if receipt.capture:
        yield field("capture", receipt.capture[:8])
    yield from (field("", note) for note in receipt.left_out)


def _review(result: ReviewResult) -> Iterator[Line]:
    yield field(
        "verdict", parts.styled(result.verdict), (f" lane {result.lane}" if result.lane else "")
    )
    if result.summary:
        yield field("summary", words.quoted(result.summary))
    yield from (field("finding", str(finding)) for finding in result.findings)


def verdict_lines(verdict: VerdictReceipt) -> Iterator[Line]:
    commit = f"{verdict.commit[:8]} " if verdict.commit else ""
    yield field("candidate", commit, parts.styled(verdict.state))
    if verdict.checked and verdict.checked != verdict.commit:
        yield field("checked as", f"part of {verdict.checked[:8]}, the top of its stack")
    held = verdict.ruling is Ruling.HELD
    if verdict.ruling:
        why = "the checks pass, but" if held else verdict.reason
        yield field("ruling", parts.styled(verdict.ruling), f": {why}")
    yield from (field("finding", (text, "yellow")) for text in verdict.findings if held)
    yield from (field("flag", (text, "bold yellow")) for text in verdict.flags)
    for note in verdict.notes:
        yield field("note", note)
    for check in verdict.checks:
        for run in check.commands:
            ended = f"  {run.detail} in {durations.show(run.seconds)}"
            ended += f" on {check.node}" if check.node else ""
            label = "check" if check.of_candidate else "guard ran"
            yield field(label, run.command, (ended, parts.style_of(run.status)))
            if check.of_candidate and run.status is not Status.PASSED and run.output.strip():
                yield field("", (run.output.rstrip(), "dim"))
    passed = all(c.status is Status.PASSED for c in verdict.checks if c.of_candidate)
    if verdict.evidence and (passed or verdict.findings):
        yield field("evidence", verdict.evidence)._replace(fit=Fit.LEAVE)
