"""Detecting a project's usual check and setup, from the files of one commit."""

from itertools import chain

from midwatch.ecosystems import ECOSYSTEMS
from midwatch.ecosystems.ecosystem import Detected, Project
from midwatch.git.repository import Repository

__all__ = ["Detected", "detect"]


def detect(repository: Repository, commit: str) -> Detected | None:
    def read(path: str) -> str:
        return repository.trees.text_at(commit, path).removeprefix("\ufeff")

    project = Project(repository.trees.paths(commit), read)
    detected = (each.detect(project) for each in ECOSYSTEMS)
    guessed = (each.guess(project) for each in ECOSYSTEMS)
    return next(filter(None, chain(detected, guessed)), None)
