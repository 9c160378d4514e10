"""What agents answer: anything at all while faults are on, and something sensible after."""

from midwatch.core import results
from midwatch.core.results import Ask, LeaderResult, Outcome, ReviewResult, WorkerResult
from midwatch.core.states import TaskState
from simulation.repository import MARKERS


def passes(files):
    """One `bad` file fails the checks, and so do two `rival` files that each pass alone."""
    words = [text.split()[0] for text in files.values()]
    return "bad" not in words and words.count("rival") < 2


def edit(world, job, files):
    own, stamp, dice = job.task.rpartition("/")[2], job.fence.turn, world.dice
    sloppy = world.sloppy_edits
    if world.chance(0.15):
        return files
    if not world.chance(0.2):
        broken = ("bad", "rival", MARKERS) if not passes(files) else (MARKERS,)
        files = files | {path: "good" for path, text in files.items() if text.startswith(broken)}
    path = "shared" if world.chance(0.15 * sloppy) else own
    word = dice.choice(["bad", "rival"]) if world.chance(0.3 * sloppy) else "good"
    return files | {path: word if world.chance(0.2) else f"{word} {stamp}"}


def work(world, job):
    odd = world.chance(0.35 * world.odd_outcomes)
    outcome = world.dice.choice([*Outcome, Outcome.PROGRESS]) if odd else Outcome.DONE
    question = Ask("Which?", ["a", "b"], "a", world.dice.choice([None, 60]))
    return WorkerResult(outcome, job.fence.turn, question=question, wait_seconds=30)


def review(world, job):
    shown = [world.store.candidates.get(id) for id in world.store.turns.get(job.fence.turn).reviews]
    lanes = [world.store.turns.get(candidate.turn).lane for candidate in shown]
    if world.chance(0.3):
        return ReviewResult("revise", "Not yet.")
    return ReviewResult("approve", lane=99 if world.chance(0.1) else world.dice.choice(lanes))


def lead(world, job):
    every = world.store.tasks.of(job.goal)
    if world.chance(0.6):
        count = world.dice.randrange(4)
        return LeaderResult([_any_action(world, every) for _ in range(count)])
    if all(task.state.closed for task in every):
        return LeaderResult([results.Finish() if every else results.Add("Planned")])
    parked = [results.Retry(task.id, "Again.") for task in every if task.state is TaskState.PARKED]
    return LeaderResult(parked + [results.Drop(t.id) for t in every if _is_hopeless(world, t)])


def _is_hopeless(world, task):
    return task.state is TaskState.BLOCKED and any(
        other.state is TaskState.CANCELLED or _is_hopeless(world, other)
        for other in world.store.tasks.awaited_by(task.id)
    )


def _any_action(world, every):
    dice = world.dice
    task = dice.choice([task.id for task in every] or ["unknown"])
    return dice.choice(
        [
            results.Add("Planned", lanes=dice.choice([None, 2])),
            results.Add("Planned", after=[task]),
            results.Tell(task, world.new_words()),
            results.Retry(task),
            results.Drop(task),
            results.AskOperator("Which?", ["a", "b"], "a", dice.choice([None, 60])),
            results.Replan("assumed", "found", "change"),
            results.Note("A note."),
            results.Finish(),
        ]
    )
