"""A branch's commits as they would be without some of them."""

from collections.abc import Collection, Sequence

from midwatch.core.records import Built, Work
from midwatch.git.repository import Link, Merge, Repository


def without(repository: Repository, chain: Sequence[Link], removed: Collection[str]) -> Merge:
    """The tree at the end of the chain, with those commits undone, newest first."""
    head = chain[-1].commit
    merged = Merge(repository.tree(head), [])
    for link in (link for link in reversed(chain) if link.commit in removed):
        before = repository.tree(link.parents[0])
        undoing = Work(repository.snapshot(before, link.commit, "Undo"), before, link.commit)
        if (merged := repository.merge(undoing, head)).conflicts:
            break
        head = repository.snapshot(merged.tree, head, "Undo")
    return merged


def rewritten(
    repository: Repository, chain: Sequence[Link], removed: Collection[str]
) -> list[tuple[str, Built]] | None:
    """What takes the place of each commit from the first removed one on. None for a conflict.

    A removed commit's place is taken by the one before it.
    """
    first = next(number for number, link in enumerate(chain) if link.commit in removed)
    head, replaced = chain[first].parents[0], []
    for link in chain[first:]:
        onto = head
        if link.commit not in removed:
            work = Work(link.commit, repository.tree(link.commit), link.parents[0])
            if (merged := repository.merge(work, head)).conflicts:
                return None
            head = repository.recommit(link.commit, merged.tree, [head, *link.parents[1:]])
        replaced.append((link.commit, Built(onto, head, repository.tree(head))))
    return replaced
