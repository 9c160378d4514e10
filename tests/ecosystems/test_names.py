"""No code outside `ecosystems/` names a language's tools."""

import re
from pathlib import Path

import midwatch

# "go" and "make" are English words too, so only their commands and files count.
TOOLS = re.compile(
    r"\b(pytest\w*|conftest|tox|nox|pyproject|poetry|venv|PYTHONPATH|__pycache__|npm|pnpm|yarn"
    r"|node_modules|package\.json|jest|vitest|cargo|go test|go\.mod|make test|(gnu)?makefiles?)\b",
    re.IGNORECASE,
)
EXAMPLE = re.compile(r'check (= )?"pytest -q"')  # in help and in error messages
ALLOWED = {
    "git/worktree.py",  # lists the folders that are never committed, and lies below `ecosystems/`
}


def test_tools_are_named_only_in_their_ecosystem():
    package = Path(midwatch.__file__).parent
    sources = {str(path.relative_to(package)): path for path in package.rglob("*.py")}
    naming = {
        name
        for name, path in sources.items()
        if not name.startswith("ecosystems/") and TOOLS.search(EXAMPLE.sub("", path.read_text()))
    }
    assert naming == ALLOWED
