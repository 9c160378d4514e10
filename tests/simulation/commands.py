"""The operator, who uses the real operations."""

from contextlib import suppress

from midwatch.core.records import Topic
from midwatch.core.states import GoalState
from midwatch.errors import InputError
from midwatch.operations import steering, telling
from midwatch.store import questions, tasks
from simulation.world import GOAL

_WHEN = {
    "tell": telling.When.NEXT_TURN,
    "steer": telling.When.NOW,
    "interrupt": telling.When.INTERRUPT,
}
VERBS = ["add", *_WHEN, "answer", "pause", "resume", "cancel", "retry", "retry", "start"]
_AT_REST = "state IN ('sleeping', 'asking', 'parked', 'done')"
_HELPFUL = {Topic.APPROVAL: "approve", Topic.BLOCKED: "continue", Topic.STALL: "wait"}


def issue(world, verb):
    """On a subject of any kind and in any state. A refusal is fine, and any other error is not."""
    desk, store, dice = world.desk, world.store, world.dice
    every = [id for (id,) in store.tasks.select("id", "1 ORDER BY number")]
    busy = [id for (id,) in store.tasks.select("id", "state = 'running' ORDER BY number")]
    stuck = [id for (id,) in store.tasks.select("id", f"{_AT_REST} ORDER BY number")]
    subject = dice.choice(dice.choice([[GOAL], every, every, busy, busy, stuck]) or every)
    with suppress(InputError):
        match verb:
            case "add":
                add(world)
            case "tell" | "steer" | "interrupt":
                words = world.new_words()
                world.told[words] = telling.tell(desk, subject, words, _WHEN[verb]).id
            case "answer" if asked := questions.open_in(store, GOAL):
                question = dice.choice(asked)
                steering.answer(desk, question.id, dice.choice([*question.choices, "Try this."]))
            case "pause" | "resume":
                paused = [id for (id,) in store.tasks.select("id", "paused ORDER BY number")]
                subject = subject if verb == "pause" else dice.choice([GOAL, *paused])
                steering.pause(desk, subject, paused=verb == "pause")
            case "cancel":
                steering.cancel(desk, subject)
                if dice.random() < 0.6:  # second thoughts, before the controller has seen it
                    steering.retry(desk, subject)
            case "retry":
                steering.retry(desk, subject, fresh=dice.random() < 0.3)
            case "start":
                steering.start(desk, GOAL)


def add(world):
    dice, earlier = world.dice, [task.id for task in tasks.of(world.store, GOAL)]
    after = [id for id in earlier if dice.random() < world.dependencies]
    scope = [f"t{len(earlier) + 1}"] * (dice.random() < 0.3)
    steering.add(world.desk, GOAL, "Given", after, ["own check"] * (dice.random() < 0.2), scope)


def attend(world):
    """Do all that the goal waits for, and say whether there was anything."""
    desk, store, before = world.desk, world.store, world.store.writes
    if not world.goal.state.open:
        return False
    if world.goal.state is GoalState.DRAFT:
        steering.start(desk, GOAL)
    if world.goal.paused:
        steering.pause(desk, GOAL, paused=False)
    for task in store.tasks.where("paused AND state NOT IN ('done', 'cancelled')"):
        steering.pause(desk, task.id, paused=False)
    while question := next(iter(questions.open_in(store, GOAL)), None):
        steering.answer(desk, question.id, _HELPFUL.get(question.topic, "retry"))
    return store.writes != before
