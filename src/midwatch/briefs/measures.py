"""What a worker is told of the goal's numbers. Nothing here mentions a confirmation."""

from collections.abc import Sequence

from midwatch.briefs.frame import bullets
from midwatch.core.measures import Purpose
from midwatch.core.quantities import show
from midwatch.core.records import Experiment, Goal
from midwatch.core.text import clip
from midwatch.wording import measures

HISTORY = 30  # experiments


def assignment(goal: Goal) -> str:
    measure, baseline, target = goal.settings.objective, goal.objective_baseline, goal.flags.target
    if not (measure and baseline and goal.best):
        return ""
    start, best = (show(value, baseline.unit) for value in (goal.best.start, goal.best.value))
    way = "higher" if measure.maximize else "lower"
    aim = f" The target is {target}." if target else ""
    command = "\n".join(f"    {line}" for line in measure.command.splitlines())
    return (
        f"Try one idea to make the number that this prints {way}:"
        f"\n\n{command}\n\nThe best so far is {best}, and is what your worktree has. It began at "
        f"{start}, and {measures.steadiness(baseline.noise)}.{aim}\n\n"
        "Midwatch measures by itself. Your "
        "change lands if the checks pass and the number is truly better, and is otherwise set "
        "aside, which is no failure. It is measured with the original script, data and tool "
        "settings, so editing those gains nothing. You have this one turn: report `done`, with "
        "the idea in the first line of `summary`, or `no_change` if you have none left."
    )


def history(experiments: Sequence[Experiment]) -> str:
    """Newest first, so that the oldest give way."""
    rows = []
    for each in reversed(experiments):
        values = measures.compared(each.comparison) if each.comparison else ""
        result = f"kept, {values}" if each.kept else f"not kept, {clip(each.reason, 160)}"
        rows.append(f"{each.id.partition('/')[2]} ({result}): {each.idea or 'no description'}")
    return bullets(rows, 8_000)


def ratchets(goal: Goal) -> str:
    return bullets(
        [
            f"{each.name}, which may not {'fall' if each.maximize else 'rise'}: `{each.command}`"
            for each in goal.settings.measures
            if each.purpose is Purpose.RATCHET
        ]
    )
