"""What must always hold. The store is compared with what the agents, checks and git really saw."""

from collections import Counter

from midwatch.core.ids import review_of
from midwatch.core.jobs import TurnJob
from midwatch.core.results import ReviewResult
from midwatch.core.states import GoalState, Phase, TaskState
from midwatch.core.usage import Usage
from midwatch.lifecycle.goals import is_at_work
from simulation.agents import passes


def hold(world):
    turns = {turn.id: turn for turn in world.store.turns.all()}
    for invariant in (_launches, _settlements, _charges, _messages, _landings, _tasks):
        invariant(world, turns)


def may_land(world, old, new):
    """At the moment when the branch moves."""
    store, repository = world.store, world.repository
    if (wish := store.drops.open("g")) and wish.rewrite:
        assert (wish.rewrite.old, wish.rewrite.new) == (old, new), "it lands during a drop"
        was, now = (
            (repository.tree(commit), "check") in world.executor.passed for commit in (old, new)
        )
        assert now or not was, "what remains is unchecked"
        return
    assert repository.contains(new, old), "only a drop rewrites the branch"
    for commit in repository.history(new)[len(repository.history(old)) :]:
        candidate = next((each for each in store.candidates.all() if each.commit == commit), None)
        for command in world.goal.settings.checks + store.tasks.get(candidate.task).checks:
            assert (repository.tree(new), command) in world.executor.passed, "it lands unchecked"
        if world.goal.settings.reviewer:
            assert _is_approved(world, candidate), f"{candidate.id} lands unreviewed"


def _is_approved(world, candidate):
    lane = world.store.turns.get(candidate.turn).lane
    for turn in world.store.turns.of_task(review_of(candidate.task)):
        process = world.executor.processes.get(turn.job)
        said = process and process.result
        approves = isinstance(said, ReviewResult) and said.verdict == "approve"
        if approves and (
            turn.reviews == [candidate.id] or (candidate.id in turn.reviews and said.lane == lane)
        ):
            return True
    return False


def _once(things, what):
    assert not [thing for thing, times in Counter(things).items() if times > 1], what


def _launches(world, turns):
    jobs = [process.job for process in world.executor.processes.values()]
    _once((j.fence.turn for j in jobs if isinstance(j, TurnJob)), "a turn was launched twice")
    running = [process.job for process in world.executor.running]
    _once((job.worktree for job in running), "two jobs share a worktree")
    for job in running:
        assert world.store.jobs.find(job.key), "a running job was forgotten"
    live = [turn for turn in turns.values() if turn.phase is not Phase.SETTLED]
    _once(((turn.task, turn.lane) for turn in live), "two live turns")
    for task, number in Counter(turn.task for turn in live).items():
        assert number == 1 or all(t.lane for t in live if t.task == task), "a turn beside lanes"


def _settlements(world, turns):
    for id, turn in turns.items():
        if id in world.settled:
            assert turn == world.settled[id], "a settled turn changed"
        elif turn.phase is Phase.SETTLED:
            world.settled[id], process = turn, world.executor.processes[turn.job]
            assert (turn.result, turn.usage) == (process.result, process.usage), "not its own"


def _charges(world, turns):
    goal, charges = world.goal, world.store.charges.all()
    assert sorted(charge.id for charge in charges) == sorted(world.settled), "one charge a turn"
    ran = [world.executor.processes[turn.job] for turn in world.settled.values()]
    assert goal.usage == sum((process.usage for process in ran), Usage()), "the total is off"
    taken = sum(process.launched for process in ran) + len(turns) - len(ran)
    assert taken == goal.turns, "the count of turns is off"
    assert taken <= goal.turn_limit, "the turn limit is overshot"


def _messages(world, turns):
    messages = world.store.messages.all()
    for words in world.told:
        assert sum(words in message.text for message in messages) == 1, "lost or stored twice"
    for message in messages:
        if message.id in world.consumed:
            assert message == world.consumed[message.id], "a message was carried twice"
        elif message.consumed:
            world.consumed[message.id] = message
            heard = world.executor.processes[turns[message.turn].job].heard
            assert message.delivery in heard, f"{message.id} was consumed unheard"
            if "<words" in message.text:
                assert message.text in heard[message.delivery], f"{message.id} was left out"
        elif message.turn:
            assert message.turn not in world.settled, "a settled turn holds a message"


def _landings(world, turns):
    repository, store = world.repository, world.store
    history = repository.history(repository.head)
    _once((repository.commits[commit].message for commit in history), "a turn landed twice")
    landed, landing = (
        {each.commit for each in store.candidates.all() if each.state == state}
        for state in ("landed", "landing")
    )
    for wish in store.drops.done("g"):
        assert wish.rewrite.reverts or not set(wish.rewrite.removed) & set(history), "it is back"
        landed |= {wish.rewrite.new, *wish.rewrite.removed} if wish.rewrite.reverts else set()
    moving = store.drops.open("g")
    if not (moving and moving.rewrite and moving.rewrite.new == repository.head):
        assert landed <= set(history) <= landed | landing, "the store and the branch disagree"
    for candidate in store.candidates.open(world.goal.id):
        turn = turns[candidate.turn]
        if turn.lane and turn.number == store.tasks.get(turn.task).turns:
            assert candidate.work == turn.work, "one lane's claim is made for another's work"
    assert set(repository.history(world.goal.head)) == landed, "the head is off"


def _tasks(world, turns):
    store, goal = world.store, world.goal
    for task in store.tasks.of(goal.id):
        assert task.landings == sum(c.state == "landed" for c in store.candidates.of_task(task.id))
        assert not task.dropped or task.state is TaskState.CANCELLED, f"{task.id} is half dropped"
        if task.state is TaskState.DONE:
            assert not store.messages.any_unread(task.id), f"{task.id} closed on an unread message"
        assert goal.state.open or task.state.closed, f"{task.id} is open in a closed goal"
    if goal.state is GoalState.DONE:
        assert not store.messages.any_unread(f"{goal.id}/leader"), "the leader has not read it all"
        assert passes(world.repository.files(goal.head))
        assert store.drops.open(goal.id) or not is_at_work(store, goal.id)
