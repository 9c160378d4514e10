"""A goal that moves a number is a row of experiments: tasks with one turn each, win or lose."""

from midwatch.core.jobs import capture_ref
from midwatch.core.measures import Best, Purpose
from midwatch.core.quantities import show
from midwatch.core.records import Candidate, Counts, Experiment, Goal, Task, Topic, Turn
from midwatch.core.states import CandidateState, TaskState
from midwatch.core.text import count, first_line, one_line
from midwatch.lifecycle import adding, tasks
from midwatch.lifecycle.decisions import Decision
from midwatch.store.store import Store
from midwatch.wording import measures


def is_measured(goal: Goal) -> bool:
    return goal.best is not None and goal.best.commit == goal.head


def patience_left(goal: Goal) -> int:
    return 0 if goal.has_reached_target else max(goal.patience - goal.misses, 0)


def goes_on(goal: Goal) -> bool:
    return bool(goal.settings.objective) and (not is_measured(goal) or patience_left(goal) > 0)


def room(store: Store, goal: Goal) -> int:
    """For new ones, which begin from a head whose value is known."""
    most = min(goal.settings.workers, patience_left(goal)) if is_measured(goal) else 0
    return most - store.tasks.count_open(goal.id, at_most=most) if most else 0


def add(store: Store, goal: Goal) -> None:
    task = adding.add(store, goal, adding.NewTask(f"Experiment {store.tasks.next_number(goal.id)}"))
    store.tasks.update(task, is_experiment=True)


def set_best(store: Store, goal: Goal, best: Best, but: str = "") -> None:
    """At the target, the experiments under way are cancelled, `but` for the one that got there."""
    if store.goals.update(goal, best=best).has_reached_target:
        for task in store.tasks.open(goal.id):
            if task.is_experiment and task.id != but:
                tasks.cancel(store, task, quietly=True)


def ended(store: Store, task: Task, turn: Turn | None, decision: Decision) -> Decision:
    """Whatever would get another task a second turn ends an experiment.

    A fault of the agent or its environment, a question and a wait are dealt with as usual.
    """
    if not task.is_experiment or (turn and turn.failure):
        return decision
    candidate = store.candidates.latest(task.id)
    is_judged = candidate and candidate.verdict and turn and candidate.turn == turn.id
    if not (is_judged and candidate and candidate.state is not CandidateState.DROPPED):
        candidate = None
    has_failed = decision.counts.attempts > task.counts.attempts
    if not (candidate or has_failed or decision.topic in (Topic.REPLAN, Topic.PARKED)):
        return decision
    experiment = _record(store, task, turn, candidate, decision.note)
    note = f"not kept: {experiment.reason}"
    if experiment.kept and experiment.comparison:
        note = f"{decision.note}: {measures.compared(experiment.comparison)}"
    store.tasks.update(task, work=None, title=first_line(experiment.idea, 100) or task.title)
    return Decision(TaskState.DONE, Counts(), note, warning=decision.warning and experiment.kept)


def _record(
    store: Store, task: Task, turn: Turn | None, candidate: Candidate | None, note: str
) -> Experiment:
    findings = candidate.verdict.findings if candidate and candidate.verdict else []
    comparisons = (each.comparison for each in findings if each.comparison)
    comparison = next((each for each in comparisons if each.purpose is Purpose.OBJECTIVE), None)
    kept = bool(candidate and candidate.state is CandidateState.LANDED)
    claim = turn.claim if turn else None
    idea = claim and (claim.summary or claim.commit_message)
    experiment = Experiment(
        id=task.id,
        goal=task.goal,
        at=store.now(),
        idea=one_line(idea or "", 400),
        kept=kept,
        reason="" if kept else one_line(note.removeprefix("refused: "), 400),
        comparison=comparison,
        ref=capture_ref(turn.id) if turn and turn.work and not kept else "",
    )
    store.experiments.delete(task.id)  # the operator may have sent it back
    goal = store.goals.get(task.goal)
    goal = store.goals.update(goal, misses=0 if kept else goal.misses + 1)
    if kept and comparison and comparison.runs == 1 and goal.best:
        set_best(store, goal, Best(goal.head, comparison.after, goal.best.start), task.id)
    return store.experiments.insert(experiment)


def outcome(goal: Goal) -> str:
    """Why it has ended, and with what."""
    baseline, aim, result = goal.objective_baseline, goal.target, measures.progress(goal)
    assert baseline
    if goal.has_reached_target:
        return f"{result}, and the target is reached"
    missed = f", and the target of {show(aim, baseline.unit)} is missed" if aim is not None else ""
    return f"{result}; {count(goal.misses, 'experiment')} in a row gained nothing{missed}"
