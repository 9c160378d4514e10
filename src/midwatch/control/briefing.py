"""Gathering from the store and from git what a brief has to say."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from midwatch.agents import DRIVERS
from midwatch.briefs.frame import Situation
from midwatch.briefs.measures import HISTORY
from midwatch.briefs.roles import Neighbours, Submission, leader_brief, reviewer_brief, worker_brief
from midwatch.core.ids import notes_of, review_of, reviewed_by
from midwatch.core.jobs import Launch
from midwatch.core.records import Candidate, Task, Topic
from midwatch.core.results import ReviewResult, Role
from midwatch.core.settings import Agent
from midwatch.core.states import TaskState
from midwatch.core.text import clip, first_line
from midwatch.git.repository import Repository
from midwatch.lifecycle.notes import is_kept
from midwatch.store.store import Store

_LISTED = 15
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_LONGEST_INSTRUCTIONS = 16_000


class FromGit(NamedTuple):
    """Read before the transaction that stores the turn."""

    instructions: Mapping[str, str]  # each file for agents that the repository has
    patches: Mapping[str, str]  # by candidate
    conflicts: list[str]


def read_git(
    repository: Repository,
    head: str,
    agents: Sequence[Agent],
    reviewed: Sequence[Candidate],
    conflicts: list[str],
) -> FromGit:
    trees = repository.trees
    names = {*_INSTRUCTIONS, *(name for each in agents for name in DRIVERS[each.kind].instructions)}
    patches = {c.id: trees.patch(c.onto, c.commit) for c in reviewed if c.onto and c.commit}
    return FromGit(trees.top_texts(head, sorted(names)), patches, conflicts)


def brief(store: Store, task: Task, launch: Launch, git: FromGit) -> str:
    goal = store.goals.get(task.goal)
    notes, unread = store.messages.of(notes_of(goal.id)), _unread(git.instructions, launch.agent)
    learned = [each for each in store.notes.undropped(goal.id) if not is_kept(store, each)]
    now = Situation(goal, task, launch, notes, store.messages.of(task.id), unread, learned)
    if task.role is Role.LEADER:
        return leader_brief(now, store.tasks.of(goal.id), store.questions.open(goal.id))
    reviews = list(_objections(store, reviewed_by(task.id))) if task.turns else []
    if task.role is Role.REVIEWER:
        reviewed = store.tasks.get(reviewed_by(task.id))
        submissions = []
        for candidate in store.candidates.waiting_of_task(reviewed.id):
            turn, patch = store.turns.find(candidate.turn), git.patches.get(candidate.id, "")
            summary = turn.result.summary if turn and turn.result else ""
            submissions.append(Submission(candidate, turn.lane if turn else 0, summary, patch))
        return reviewer_brief(now, reviewed, submissions, reviews, store.passages.around(reviewed))
    landed = [first_line(text) for text in store.candidates.latest_messages(goal.id, _LISTED)]
    others = [
        title
        for state in (TaskState.RUNNING, TaskState.READY, TaskState.BLOCKED)
        for title in store.tasks.titles(goal.id, state, task.id, _LISTED)
    ]
    holds = [q.task for q in store.questions.open(goal.id) if q.topic is Topic.APPROVAL and q.task]
    held = [store.tasks.get(id).title for id in holds[:_LISTED]]
    around = Neighbours(
        landed[::-1], others[:_LISTED], held, reviews, context=store.passages.around(task)
    )
    if task.is_experiment:
        around = Neighbours([], [], held, reviews, store.experiments.latest_of(goal.id, HISTORY))
    return worker_brief(now, around, git.conflicts)


def _unread(texts: Mapping[str, str], agent: Agent) -> dict[str, str]:
    """Not a file that the agent reads itself, or that one of those imports, links to or repeats."""
    own = next((name for name in DRIVERS[agent.kind].instructions if name in texts), "")
    own_text, unread = texts.get(own, "").strip(), dict[str, str]()
    for name in _INSTRUCTIONS:
        text = texts.get(name, "").strip()
        is_pointer = text.lstrip("@./") in _INSTRUCTIONS
        is_known = text == own_text or f"@{name}" in own_text or own_text.lstrip("./") == name
        if text and not (is_pointer or is_known or text in unread.values()):
            unread[name] = text
    return {name: clip(text, _LONGEST_INSTRUCTIONS // len(unread)) for name, text in unread.items()}


def _objections(store: Store, task: str) -> Iterator[str]:
    for turn in store.turns.of_task(review_of(task)):
        if isinstance(result := turn.result, ReviewResult) and result.verdict == "revise":
            for said in list(map(str, result.findings)) or [result.summary]:
                yield f"Review {turn.number}: {said}"
