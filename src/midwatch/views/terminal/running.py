"""One row for each turn and check that is under way."""

from collections.abc import Iterator

from midwatch.core import durations
from midwatch.core.text import count, one_line
from midwatch.operations.reading.status import GoalStatus, Running
from midwatch.operations.reading.team import Silence
from midwatch.views.terminal import parts
from midwatch.views.terminal.page import Fit, Line, Span, line


def rows(goal: GoalStatus, now: float, room: int | None = None) -> Iterator[Line]:
    """Where `room` is too little for all, the silent ones and the checks are kept first."""
    jobs = sorted(goal.running, key=lambda job: job.since)
    if room is not None and len(jobs) > room:
        kept = sorted(jobs, key=lambda job: (not job.silence, job.role == "worker"))[: room - 1]
        jobs = [job for job in jobs if job in kept]
    roles = bool(goal.leader or goal.reviewers)
    cells = [(_subject(job), _who(job, roles)) for job in jobs]
    subjects, names = (max((len(row[n]) for row in cells), default=0) for n in (0, 1))
    for job, (subject, who) in zip(jobs, cells, strict=True):
        elapsed = f" {durations.show(int(now - job.since)):>6}  "
        lead = f"  {subject:<{max(subjects, 6)}} ", (who.ljust(names), "cyan"), (elapsed, "dim")
        yield Line(list(_doing(job, now)), lead, Fit.CUT)
    if left := len(goal.running) - len(jobs):
        yield line((f"and {left:,} more: midwatch status {goal.id}", "dim"), indent=2)


def _subject(job: Running) -> str:
    return parts.label(job.id if job.kind == "turn" else job.task or "") or "branch"


def _who(job: Running, with_role: bool) -> str:
    if job.attached:
        return "operator"
    return f"{job.role:<8} {job.agent}" if with_role and job.role else job.agent or "check"


def _doing(job: Running, now: float) -> Iterator[Span]:
    if job.silence:
        silent = durations.show(int(now - (job.active_at or job.since)))
        yield f"{job.silence} for {silent}  ", "red" if job.silence is Silence.STALLED else "yellow"
    if job.node or job.queued:
        yield f"on {job.node}  " if job.node else "waits for a node  ", "dim"
    if job.lane:
        yield f"lane {job.lane}  ", "dim"
    if job.subagents:
        yield f"{count(job.subagents, 'subagent')}  ", "dim"
    idle = "attached" if job.attached else "" if job.queued else "working"
    yield "stopping" if job.stopping else one_line(job.activity, 300) or idle
