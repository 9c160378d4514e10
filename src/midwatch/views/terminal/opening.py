"""What `run` says before it starts, and all that `--dry-run` says."""

import time
from collections.abc import Iterator

from msgspec import Struct

from midwatch.core import durations
from midwatch.core.budgets import Allowance
from midwatch.core.records import Goal
from midwatch.core.text import count, first_line, one_line, some
from midwatch.operations.reading.measures import RatchetStatus, ratchets
from midwatch.operations.reading.status import Standing, moment, standing
from midwatch.operations.starting import billing, sandboxing
from midwatch.operations.starting.start import Proposal
from midwatch.views import measures, words
from midwatch.views.terminal import listing, parts
from midwatch.views.terminal.page import Line
from midwatch.wording.measures import progress


class Opening(Struct, frozen=True):
    id: str
    new: bool
    objective: str
    branch: str
    start: str
    agents: list[str]
    checks: list[str]
    setup: str | None
    turn_limit: int
    new_tasks: list[str]
    notices: list[str]
    leaders: list[str]
    reviewers: list[str]
    workers: int
    lanes: int
    format: str | None  # of the task list
    tasks: list[listing.NewTask]
    skipped: list[listing.Skipped]
    commands: list[str]  # that the list names; they are not run
    standing: Standing | None
    minimize: str | None
    maximize: str | None
    ratchets: list[RatchetStatus]
    context: list[str]  # what the list says around its items, which their briefs get


def opening(proposal: Proposal) -> Opening:
    goal, settings = proposal.goal, proposal.goal.settings
    measure = settings.objective
    return Opening(
        goal.id,
        proposal.is_new,
        goal.objective,
        goal.branch,
        goal.start,
        [agent.name for agent in settings.worker],
        settings.checks,
        settings.preparation.setup,
        settings.turn_limit(goal.given_tasks + len(proposal.items)),
        [item.title for item in proposal.items],
        [*proposal.notices, *billing.blind_limits(goal)],
        [agent.name for agent in settings.leader],
        [agent.name for agent in settings.reviewer],
        settings.workers,
        settings.lanes,
        proposal.listed.format or None,
        listing.new_tasks(proposal),
        listing.skipped(proposal),
        proposal.listed.commands,
        standing(goal, time.time()),
        measure.command if measure and not measure.maximize else None,
        measure.command if measure and measure.maximize else None,
        ratchets(goal),
        list(filter(None, proposal.listed.passages)),
    )


def opening_lines(proposal: Proposal, *, every_task: bool) -> list[Line]:
    goal, settings, facts = proposal.goal, proposal.goal.settings, opening(proposal)
    origin = goal.origin.removeprefix("refs/heads/").removeprefix(goal.start)
    rows = [
        (
            "Goal",
            f"{goal.id}{'' if proposal.is_new else ' (resumed)'}: {first_line(goal.objective)}",
        ),
        ("Branch", f"{goal.branch}, from {origin} {goal.start[:8]}".replace("  ", " ")),
    ]
    if facts.leaders or facts.reviewers or facts.workers > 1 or facts.lanes > 1:
        team = [f"leader {', then '.join(facts.leaders)}"] if facts.leaders else []
        team += [f"reviewer {' or '.join(facts.reviewers)}"] if facts.reviewers else []
        team += [f"workers {', then '.join(facts.agents)}{parts.pace(facts.workers, facts.lanes)}"]
        rows.append(("Team", "; ".join(team)))
    if fleet := settings.fleet:
        server = f" at {fleet.temporal}" if fleet.temporal else ""
        rows.append(("Fleet", f"jobs go to the nodes{server}, and code through {fleet.remote}"))
    bills = billing.billing(goal)
    for agent in settings.all_agents:
        model = f" ({agent.model})" if agent.model else ""
        confinement = sandboxing.describe_agent(agent, settings.preparation)
        rows.append(("Agent", f"{agent.name}{model}: {confinement}"))
        money = [bills[agent.name]] if agent.name in bills else []
        if agent.quota:
            money.append(f"quota {agent.quota.allowance} in {durations.show(agent.quota.window)}")
        money += [f"leaves {agent.reserve:g}% of its subscription"] if agent.reserve else []
        rows += [("", "; ".join(money))] if money else []
    detected = f" (detected: {proposal.detected.project})" if proposal.detected else ""
    rows += [("Setup", one_line(facts.setup, 300))] if facts.setup else []
    rows += [("Check", one_line(check, 300) + detected) for check in settings.checks]
    if shadowed := settings.preparation.python_path:
        why = "Python would import your checkout, so each worktree's own comes first"
        rows.append(("Path", f"{why}: {some(shadowed)}"))
    rows += [] if settings.checks else [("Check", "none (--no-check): work lands unchecked")]
    rows += _measure_rows(goal)
    rows += [("Ratchet", measures.ratchet(each)) for each in facts.ratchets]
    turn_time = durations.show(settings.limits.turn_time)
    if facts.standing:
        rows.append(("Rounds", words.rounds(facts.standing)))
        rows += [("", command)] if (command := words.round_command(facts.standing)) else []
    rows.append(("Limit", f"{count(facts.turn_limit, 'turn')} of up to {turn_time} each"))
    if facts.standing and not settings.max_turns:
        rows.append(("", "it grows to 10 for each task, so only --max-turns caps all rounds"))
    spend = str(Allowance(None, settings.max_tokens, settings.max_cost))
    more = [spend, f"until {moment(settings.until)}" if settings.until else ""]
    rows += [("Limit", ", ".join(filter(None, more)))] if any(more) else []
    rows += listing.rows(proposal, every_task=every_task)
    rows += [("Note", notice) for notice in facts.notices]
    width = max(6, *(len(label) for label, _ in rows)) + 1
    return [Line([value], [(label.ljust(width), "dim")]) for label, value in rows]


def _measure_rows(goal: Goal) -> Iterator[tuple[str, str]]:
    if (measure := goal.settings.objective) is None:
        return
    yield "Measure", measures.direction(measure.command, measure.maximize)
    if so_far := progress(goal):
        yield "", f"so far {so_far}"
    if goal.flags.confirm:
        yield "", "a second, hidden measure must confirm each gain"
    misses = f"{count(goal.patience, 'experiment')} in a row without a gain"
    aim = goal.flags.target
    yield "Ends", f"at {aim}, or after {misses}" if aim else f"after {misses}"
