"""Detecting a project's usual check and setup, from the files of one commit."""

from collections.abc import Sequence
from itertools import chain

from midwatch.core.settings import Following
from midwatch.ecosystems import ECOSYSTEMS, MANIFESTS
from midwatch.ecosystems.ecosystem import Detected, Ecosystem, Project
from midwatch.git.repository import Repository

__all__ = ["Detected", "detect", "follow", "project_at"]


def project_at(repository: Repository, commit: str) -> Project:
    def read(path: str) -> str:
        return repository.trees.text_at(commit, path).removeprefix("\ufeff")

    return Project(repository.trees.paths(commit), read)


def detect(repository: Repository, commit: str) -> Detected | None:
    return _first(project_at(repository, commit), ECOSYSTEMS)


def follow(repository: Repository, commit: str, following: Following) -> Detected | None:
    """For a later commit, or None to keep the start's. No new file can choose an easier runner."""
    if not repository.trees.differ(following.start, commit, [f"**/{name}" for name in MANIFESTS]):
        return None
    earlier = project_at(repository, following.start)
    project = project_at(repository, commit)._replace(earlier=earlier)
    members = [each for each in ECOSYSTEMS if following.ecosystem in ("", each.name)]
    found = _first(project, members)
    return (
        found if found and (not following.ecosystem or found.runner == following.runner) else None
    )


def _first(project: Project, members: Sequence[Ecosystem]) -> Detected | None:
    detected = ((each, each.detect(project)) for each in members)
    guessed = ((each, each.guess(project)) for each in members)
    named = (
        found._replace(ecosystem=each.name) for each, found in chain(detected, guessed) if found
    )
    return next(named, None)
