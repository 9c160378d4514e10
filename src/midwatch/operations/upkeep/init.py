"""Writing a first `midwatch.toml` from what is detected."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from midwatch.config.file import NAME
from midwatch.ecosystems.detect import Detected, detect
from midwatch.errors import InputError
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository
from midwatch.system import files, sandbox

_ENV_FILE = re.compile(r"([\w.-]+/)*\.env(\.(local|test|development))*", re.ASCII)


class Written(Struct, frozen=True):
    path: str
    project: str | None  # None if nothing was detected
    check: str | None
    setup: str | None
    suggested_include: list[str]
    suggested_junit: str | None  # always None: every detected runner reports by itself
    text: str


def init(folder: Path, *, force: bool = False) -> Written:
    checkout = Checkout.find(folder)
    path = checkout.root / NAME
    if not force and (path.exists() or path.is_symlink()):
        raise InputError(f"{path} exists, and was left as it is. --force replaces it.")
    found = detect(Repository(checkout.git_dir), checkout.resolve("HEAD")[0])
    include = [name for name in checkout.ignored() if _ENV_FILE.fullmatch(name)]
    text = "\n\n".join(_paragraphs(found, include)) + "\n"
    if path.is_dir():
        raise InputError(f"{path} is a folder. Move it away.")
    files.write_whole(path, text.encode())
    if found is None:
        return Written(str(path), None, None, None, include, None, text)
    return Written(str(path), found.project, found.check, found.setup, include, None, text)


def _paragraphs(found: Detected | None, include: list[str]) -> Iterator[str]:
    yield "# Midwatch's settings. Try them with `midwatch doctor`."
    check = f"check = {_toml(found.check)}" if found else '# check = "./run-tests"'
    yield f"# What must pass before work lands: a shell command, or a list of them.\n{check}"
    setup = f"setup = {_toml(found.setup)}" if found and found.setup else '# setup = "./install"'
    yield f"# Prepares each fresh worktree, which has none of the files that git ignores.\n{setup}"
    if include:
        yield (
            "# Ignored files to copy into each worktree. Agents can read them.\n"
            f"# include = {_toml(include)}"
        )
    yield (
        "# An Apprise URL, or a list, to be told of questions, limits and the end. It is a\n"
        "# credential: if you commit this file, put it in your own config.toml instead.\n"
        '# notify = "ntfy://YOUR-TOPIC"'
    )
    about = "# Agents and checks can write only to their worktree, temporary folders and caches."
    if fault := sandbox.fault():
        yield f'{about}\n# Not on this machine: {fault}.\n# [sandbox]\n# level = "strict"'
    else:
        yield f'{about}\n[sandbox]\nlevel = "strict"\n# More folders to write to go in `write`.'
    yield '# [limits]\n# turn_time = "60m"\n# check_time = "20m"'
    yield (
        "# To run turns and checks on the machines that run `midwatch node`.\n"
        '# [fleet]\n# temporal = "HOST:7233"\n# remote = "origin"'
    )


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
