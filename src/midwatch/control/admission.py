"""Who may have a turn now, and with which agent."""

from midwatch.core import scopes
from midwatch.core.ids import checks_at, leader_of, reviewed_by
from midwatch.core.records import Goal, Task, Topic
from midwatch.core.results import Role
from midwatch.core.settings import Agent
from midwatch.core.states import GoalState
from midwatch.store import spending
from midwatch.store.store import Store

_LOOKAHEAD = 200  # ready tasks that are searched for one whose scope is free


def admitted(store: Store, goal: Goal) -> tuple[Task, list[Agent]] | None:
    """The next task, and the agents that could take it, best first."""
    if (
        not goal.state.open
        or goal.paused
        or goal.placing
        or spending.goal_left(store, goal).used_up(store.now())
        or store.questions.open_for(goal.id, Topic.AGENT)
        or store.questions.open_about(goal.id, checks_at(goal.head))
    ):
        return None
    return next(
        ((t, found) for t in next_tasks(store, goal) if (found := agents(store, goal, t))), None
    )


def next_tasks(store: Store, goal: Goal) -> list[Task]:
    """Those that wait only for an agent and a turn: leader, reviewers, and each agent's next."""
    now = store.now()
    found = store.tasks.ready_duties(goal.id, now)
    found = [duty for duty in found if duty.role is Role.LEADER or _has_submissions(store, duty)]
    running = store.tasks.running(goal.id)
    leader = store.tasks.find(leader_of(goal.id)) if goal.settings.leader else None
    planned = leader is None or leader.landings > 0
    if goal.state is GoalState.ACTIVE and planned and len(running) < goal.settings.workers:
        taken = [pattern for task in running for pattern in task.scope]
        limit = _LOOKAHEAD if taken else 1
        free = []
        for agent in (None, *(agent.name for agent in goal.settings.assigned)):
            waiting = store.tasks.ready(goal.id, agent, now, limit)
            free += [task for task in waiting if not scopes.overlap(task.scope, taken)][:1]
        found += sorted(free, key=lambda task: (task.turns == 0, task.number))
    return found


def _has_submissions(store: Store, duty: Task) -> bool:
    """The operator can make a review ready at any moment, also when nothing waits for one."""
    return bool(store.candidates.waiting_of_task(reviewed_by(duty.id)))


def agents(store: Store, goal: Goal, task: Task) -> list[Agent]:
    """The role's agents that are not waiting, for a usage limit, a quota or a reserve."""
    found = [
        agent
        for agent in goal.settings.agents(task.role, task.agent)
        if not spending.standing(store, agent).rests_until
    ]
    if task.role is Role.REVIEWER:  # a second opinion is worth more from another agent
        reviewed = store.tasks.get(reviewed_by(task.id))
        if author := store.sessions.find(reviewed.session):
            found.sort(key=lambda agent: agent.name == author.agent)
    return found
