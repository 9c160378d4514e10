"""The operator, who uses the real operations."""

from contextlib import suppress

from midwatch.core.records import Topic
from midwatch.core.states import GoalState
from midwatch.errors import InputError
from midwatch.operations.steering import commands, dropping, telling
from simulation.world import GOAL

_WHEN = {
    "tell": telling.When.NEXT_TURN,
    "steer": telling.When.NOW,
    "interrupt": telling.When.INTERRUPT,
}
VERBS = ["add", *_WHEN, "answer", "pause", "resume", "cancel", "retry", "retry", "start"]
VERBS += ["drop", "drop", "send back"]
_WAITING = ("sleeping", "asking", "parked", "done")
_HELPFUL = {Topic.APPROVAL: "approve", Topic.BLOCKED: "continue", Topic.STALL: "wait"}


def issue(world, verb):
    """On a subject of any kind and in any state. A refusal is fine, and any other error is not."""
    context, store, dice = world.context, world.store, world.dice
    tasks = sorted(store.tasks.all(), key=lambda task: task.number)
    every = [task.id for task in tasks]
    busy = [task.id for task in tasks if task.state == "running"]
    stuck = [task.id for task in tasks if task.state in _WAITING]
    subject = dice.choice(dice.choice([[GOAL], every, every, busy, busy, stuck]) or every)
    with suppress(InputError):
        match verb:
            case "add":
                add(world)
            case "tell" | "steer" | "interrupt":
                words = world.new_words()
                world.told[words] = telling.tell(context, subject, words, _WHEN[verb]).id
            case "answer" if asked := store.questions.open(GOAL):
                question = dice.choice(asked)
                commands.answer(context, question.id, dice.choice([*question.choices, "Try this."]))
            case "pause" | "resume":
                paused = [task.id for task in tasks if task.paused]
                subject = subject if verb == "pause" else dice.choice([GOAL, *paused])
                commands.pause(context, subject, paused=verb == "pause")
            case "cancel":
                commands.cancel(context, subject)
                if dice.random() < 0.6:  # second thoughts, before the controller has seen it
                    commands.retry(context, subject)
            case "retry":
                commands.retry(context, subject, fresh=dice.random() < 0.3)
            case "drop" if landed := [
                task.id for task in tasks if task.landings and task.number > 0
            ]:
                world.repository.shared |= dice.random() < 0.2
                dropping.request(
                    context, dice.sample(landed, min(len(landed), dice.choice([1, 2])))
                )
            case "send back":
                commands.retry(context, subject, because="Once more.")
            case "start":
                commands.start(context, GOAL)


def add(world):
    dice, earlier = world.dice, [task.id for task in world.store.tasks.of(GOAL)]
    after = [id for id in earlier if dice.random() < world.dependencies]
    scope = [f"t{len(earlier) + 1}"] * (dice.random() < 0.3)
    commands.add(world.context, GOAL, "Given", after, ["own check"] * (dice.random() < 0.2), scope)


def attend(world):
    """Do all that the goal waits for, and say whether there was anything."""
    context, store, before = world.context, world.store, world.store.writes
    if not world.goal.state.open:
        return False
    if world.goal.state is GoalState.DRAFT:
        commands.start(context, GOAL)
    if world.goal.paused:
        commands.pause(context, GOAL, paused=False)
    for task in [task for task in store.tasks.all() if task.paused and not task.state.closed]:
        commands.pause(context, task.id, paused=False)
    while question := next(iter(store.questions.open(GOAL)), None):
        commands.answer(context, question.id, _HELPFUL.get(question.topic, "retry"))
    return store.writes != before
