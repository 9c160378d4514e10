"""Taking tasks off the branch: build what remains, check it, record the intent, move the ref.

Nothing lands meanwhile. A branch that nobody else has is rewritten, and any other gets a revert.
"""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from midwatch.control.branch import follow_branch, move_branch
from midwatch.control.checking import pin
from midwatch.control.controller import Controller
from midwatch.control.judging import judge_remainder
from midwatch.core.commit_messages import revert_message
from midwatch.core.findings import Effect, Finding, Kind, Section, Subject
from midwatch.core.records import Drop, Rewrite
from midwatch.core.states import DropState
from midwatch.core.text import some
from midwatch.core.verdicts import Verdict
from midwatch.errors import Obstacle
from midwatch.gates.judging import refusal
from midwatch.git import history
from midwatch.git.following import fast_forward
from midwatch.git.repository import Link
from midwatch.lifecycle import dropping
from midwatch.system.crash import Step

_MOST_BLAMED = 5  # each costs a bisection


def drop(controller: Controller) -> None:
    store = controller.store
    wish = store.drops.open(controller.goal_id)
    if wish and not (controller.winding_down or store.candidates.any_landing(wish.goal)):
        controller.routines.want(f"{wish.id} {wish.state}", partial(_carry_out, controller, wish))


async def _carry_out(controller: Controller, wish: Drop) -> None:
    try:
        if wish.state is DropState.MOVING:
            await _move(controller, wish)
        else:
            await _check(controller, wish)
    except Obstacle as obstacle:  # the operator is waiting for an answer, and not for a question
        branch = await controller.routines.call(
            controller.repository.branch, controller.goal.branch
        )
        if wish.rewrite and branch and branch.commit == wish.rewrite.new:
            raise
        with controller.store.transaction(Step.RECORD_DROP):
            fault = controller.masker.text(str(obstacle))
            controller.store.drops.update(wish, state=DropState.REFUSED, fault=fault)


async def _check(controller: Controller, wish: Drop) -> None:
    store, call = controller.store, controller.routines.call
    head = (await follow_branch(controller)).commit
    chain = await call(controller.repository.chain, head, controller.goal.start)
    reverted = {id for d in store.drops.done(wish.goal) if d.rewrite for id in d.rewrite.removed}
    chain = [link._replace(task="") if link.commit in reverted else link for link in chain]
    if missing := set(wish.tasks) - {link.task for link in chain}:
        raise Obstacle(
            f"No commit of its own holds the work of {some(sorted(missing))}, since the branch "
            "was squashed or rewritten. Take it out with git."
        )
    if syncs := [link.task for link in chain if link.task in wish.tasks and link.parents[1:]]:
        raise Obstacle(f"{syncs[0]} is a sync, whose changes are those of your own branch.")
    removed = [link.commit for link in chain if link.task in wish.tasks]
    verdict, tree = await _judge(controller, chain, removed)
    if not verdict.ruling.may_land:
        needed_by = await _blame(controller, chain, removed)
        with store.transaction(Step.RECORD_DROP):
            refused = {"verdict": verdict, "needed_by": needed_by}
            store.drops.update(wish, state=DropState.REFUSED, **refused)
        return
    rewrite = await _rewrite(controller, wish, chain, removed, tree)
    await pin(controller, rewrite.new)
    for task, commit in {
        link.task: link.commit for link in chain if link.commit in removed
    }.items():
        intent = controller.home.goal(wish.goal) / "pin.intent"
        await call(controller.repository.keep, dropping.ref_of(task), commit, intent)
    with store.transaction(Step.INTEND_DROP):
        store.drops.update(wish, state=DropState.MOVING, rewrite=rewrite, verdict=verdict)


async def _judge(
    controller: Controller, chain: Sequence[Link], removed: Collection[str]
) -> tuple[Verdict, str]:
    """The chain's last tree without those commits, and the verdict on it."""
    call, repository, head = controller.routines.call, controller.repository, chain[-1].commit
    tree, conflicts = await call(history.without, repository, chain, removed)
    if conflicts:
        evidence = [Section(Subject.CONFLICTS, "\n".join(conflicts))]
        return refusal([Finding(Kind.MERGE_CONFLICT, Effect.REFUSE, evidence=evidence)], []), tree
    first = next(number for number, link in enumerate(chain) if link.commit in removed)
    later = {link.task: None for link in chain[first:] if link.commit not in removed}
    tasks = list(filter(None, map(controller.store.tasks.find, later)))
    remainder = await call(repository.snapshot, tree, head, "What remains")
    return await judge_remainder(controller, head, remainder, tasks), tree


async def _blame(controller: Controller, chain: Sequence[Link], removed: list[str]) -> list[str]:
    """Bisect for the first commit that cannot do without them, then for the next without that."""
    blamed: list[str] = []
    while len(blamed) < _MOST_BLAMED:
        low = next(number for number, link in enumerate(chain) if link.commit in removed)
        high = len(chain) - 1
        while low < high:
            middle = (low + high) // 2
            if (await _judge(controller, chain[: middle + 1], removed))[0].ruling.may_land:
                low = middle + 1
            else:
                high = middle
        if (link := chain[high]).commit in removed:
            break  # it fixed a failure itself
        blamed.append(link.task or link.commit[:8])
        if not link.task or len(link.parents) > 1:
            break
        removed = [*removed, *(each.commit for each in chain if each.task == link.task)]
        if (await _judge(controller, chain, removed))[0].ruling.may_land:
            break
    return blamed


async def _rewrite(
    controller: Controller, wish: Drop, chain: Sequence[Link], removed: list[str], tree: str
) -> Rewrite:
    call, repository, goal = controller.routines.call, controller.repository, controller.goal
    old, is_shared = chain[-1].commit, goal.pushed or bool(goal.merged_head)
    if not (is_shared or await call(repository.is_shared, chain[0].commit, goal.branch)):
        replaced = await call(history.rewritten, repository, chain, removed)
        if replaced and replaced[-1][1].tree == tree:
            return Rewrite(old, replaced[-1][1].commit, removed, False, replaced)
    message = revert_message(
        {id: controller.store.tasks.get(id).title for id in wish.tasks}, removed
    )
    new = await call(repository.commit, tree, [old], message, "run this again")
    return Rewrite(old, new, removed, True)


async def _move(controller: Controller, wish: Drop) -> None:
    """The intent is recorded, perhaps before a crash. Git knows whether the move happened."""
    call, repository, store = controller.routines.call, controller.repository, controller.store
    assert wish.rewrite
    old, new, name = wish.rewrite.old, wish.rewrite.new, controller.goal.branch
    branch, moved = await call(repository.branch, name), False
    if branch and branch.commit == old:
        if branch.checked_out_at:
            await call(fast_forward, Path(branch.checked_out_at), name, old, new)
        await move_branch(controller, new, old, Step.DROP)
        moved = True
    elif branch:
        has_new, has_old = [await call(repository.contains, branch.commit, c) for c in (new, old)]
        moved = has_new and (wish.rewrite.reverts or not has_old)
    with store.transaction(Step.RECORD_DROP):
        if moved:
            dropping.finish(store, wish)
        else:
            store.drops.update(wish, state=DropState.CHECKING, rewrite=None)
