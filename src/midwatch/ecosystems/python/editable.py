"""Finding the editable installs that would show a check the operator's checkout.

An editable install makes Python import the checkout from anywhere. So each interpreter that a
command might use is asked where it finds the project, and the same folders of the worktree are put
first on its path. It is then asked again, to prove that this is enough.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from midwatch.errors import InputError
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository

_PROBE = """
import importlib.util, json, sys
names = set(json.load(sys.stdin))
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        names.update(getattr(module, "MAPPING", ()))
found = {}
for name in names:
    try:
        spec = importlib.util.find_spec(name.partition(".")[0])
        found[spec.name] = list(spec.submodule_search_locations or [spec.origin])[0]
    except Exception:
        pass
print(json.dumps([sys.prefix, [p for p in sys.path if p], found]))
"""


def refuse_shared_install(setup: str) -> None:
    if re.search(r"\bpip3? install\b.*\s(-e|--editable)\b", setup) and "env" not in setup:
        raise InputError(
            "`setup` would install each worktree into your own Python, one over the other, so a "
            "check could import the wrong code. Give it an environment: "
            f'setup = "python3 -m venv .venv && {setup}"'
        )


def python_path(
    root: Path, tracked: Collection[str], checks: Sequence[str], setup: str
) -> list[str]:
    """The folders, relative to a worktree, that must come first on PYTHONPATH."""
    if not any(path.endswith(".py") for path in tracked):
        return []
    inits = [PurePosixPath(path) for path in tracked if path.endswith("/__init__.py")]
    names = {p.parent.name for p in inits if str(p.parent.with_name(p.name)) not in tracked}
    folders: list[Path] = []
    # The install may be of another checkout of the repository than the one that we start from.
    roots = [root, *Repository(Checkout.find(root).git_dir).checkouts()]
    roots.sort(key=lambda path: -len(path.parts))
    has_own_python = re.search(r"venv|\b(uv|poetry|pdm|hatch)\b", setup)
    for python in _interpreters(root, [*checks, setup]):
        entries, modules = _probe(python, roots, names, "")
        folders += [*entries, *(path.parent for path in modules.values())]
        if modules and not has_own_python:
            _prove(python, roots, modules)
    return list(dict.fromkeys(map(str, folders)))


def _prove(python: str, roots: Sequence[Path], modules: dict[str, Path]) -> None:
    with tempfile.TemporaryDirectory(prefix="midwatch-") as stand_ins:
        for name, path in modules.items():
            if path.stem == name:
                Path(stand_ins, f"{name}.py").touch()
        _, unmoved = _probe(python, roots, modules, stand_ins)
    for name, path in unmoved.items():
        raise InputError(
            f"{python} imports {name} from your checkout ({path}) wherever it runs, because "
            "of an editable install, so a check would never see the agent's work. Give worktrees "
            "their own environment in midwatch.toml:\n\n"
            '    setup = "python3 -m venv .venv && .venv/bin/pip install -e . pytest"'
        )


def _probe(
    python: str, roots: Sequence[Path], names: Collection[str], first: str
) -> tuple[list[Path], dict[str, Path]]:
    """Its path entries and those of the modules that lie in a checkout, relative to that."""
    path = os.pathsep.join(filter(None, (first, os.environ.get("PYTHONPATH"))))
    try:
        said = subprocess.run(
            [python, "-B", "-c", _PROBE],
            input=json.dumps(list(names)).encode(),
            capture_output=True,
            cwd="/",
            env=os.environ | {"PYTHONPATH": path},
            timeout=30,
        )
        prefix, entries, modules = json.loads(said.stdout.splitlines()[-1])
    except (OSError, ValueError, IndexError, subprocess.TimeoutExpired):
        return [], {}  # no check can use it either

    def inside(place: str | None) -> Path | None:
        real = Path("/", place or "").resolve()
        installed = real.is_relative_to(Path(prefix).resolve()) or "site-packages" in real.parts
        within = (real.relative_to(root) for root in roots if real.is_relative_to(root))
        return None if installed else next(within, None)

    return (
        [found for entry in entries if (found := inside(entry))],
        {name: found for name, place in modules.items() if (found := inside(place))},
    )


def _interpreters(root: Path, commands: Sequence[str]) -> list[str]:
    programs = [shutil.which(name) for name in ("python3", "python", "pytest")]
    words = r"""(?<=")[^"]*bin/\w+|(?<=')[^']*bin/\w+|[^\s;&|'"]*bin/\w+"""
    named = (os.path.expandvars(w) for command in commands for w in re.findall(words, command))
    programs += [str(root / os.path.expanduser(word)) for word in named]  # noqa: PTH111
    beside = (Path(p).with_name(name) for p in programs if p for name in ("python3", "python"))
    return list({str(path.parent): str(path) for path in beside if path.is_file()}.values())
