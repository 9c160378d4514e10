"""Files that hold runner settings beside other things: putting back the settings alone."""

import configparser
import copy
import io
import json
import posixpath
import re
import tomllib
from collections.abc import Collection
from typing import Any

import tomli_w

from midwatch.ecosystems import makefiles

_KEYS = {
    "pyproject.toml": """
        tool.pytest tool.coverage tool.tox tool.ruff tool.mypy tool.pyright tool.pylint tool.black
        tool.poe tool.taskipy tool.pdm.scripts tool.hatch.envs.default.scripts
        tool.hatch.envs.test.scripts project.entry-points.pytest11 tool.poetry.plugins.pytest11
    """,
    "Cargo.toml": "test lib.test lib.doctest lib.harness package.autotests profile.test lints",
    "package.json": "scripts config jest mocha ava tap c8 nyc vitest eslintConfig lint-staged",
}
_SECTIONS = {
    "setup.cfg": r"tool:pytest|flake8|mypy.*|coverage:.*|tox:.*|testenv.*",
    "tox.ini": ".*",
}
_DEPENDENCIES = ("deps", "extras", "dependency_groups")


def is_mixed(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _KEYS or name in _SECTIONS or makefiles.is_makefile(name)


def put_back(path: str, old: str, new: str, files: Collection[str], makefile: str = "") -> str:
    """`new` with the runner settings of `old`; `new` itself if they are the same.

    `files` are the source files that came, went or moved, which a build may have to follow.
    `makefile` is the one at the top of the repository.
    """
    name = posixpath.basename(path)
    try:
        if name in _SECTIONS:
            return _ini(old, new, _SECTIONS[name])
        if name not in _KEYS:
            return makefiles.put_back(old, new, files, makefile)
        is_json = name.endswith(".json")
        was, now = (json.loads(t or "{}") if is_json else tomllib.loads(t) for t in (old, new))
        restored = copy.deepcopy(now)
        for key in _KEYS[name].split():
            _copy(was, restored, key.split("."))
        if is_json:
            _keep_new_scripts(was, now, restored)
        if restored == now:
            return new
        return json.dumps(restored, indent=2) if is_json else tomli_w.dumps(restored)
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return old  # what cannot be read cannot be trusted in part


def _copy(source: dict[str, Any], target: dict[str, Any], keys: list[str]) -> None:
    key, *rest = keys
    if not rest:
        target.pop(key, None)
        target.update({key: copy.deepcopy(source[key])} if key in source else {})
    elif key in source or key in target:
        inner = target.get(key, {})
        _copy(source.get(key, {}), inner, rest)
        target.update({key: inner} if inner else {})


def _keep_new_scripts(was: dict[str, Any], now: dict[str, Any], restored: dict[str, Any]) -> None:
    """A new script is harmless, unless the package manager runs it unasked."""
    for name, script in now.get("scripts", {}).items():
        if name not in was.get("scripts", {}) and not re.match("pre|post|install$", name):
            restored.setdefault("scripts", {})[name] = script


def _ini(old: str, new: str, runner_sections: str) -> str:
    def parsed(text: str) -> dict[str, dict[str, str]]:
        parser = configparser.RawConfigParser(strict=False, default_section="\0")
        parser.optionxform = str  # type: ignore[method-assign,assignment]
        parser.read_string(text)
        return {name: dict(parser[name]) for name in parser.sections()}

    was, now = parsed(old), parsed(new)
    restored = {name: keys for name, keys in now.items() if not re.fullmatch(runner_sections, name)}
    for name in filter(re.compile(runner_sections).fullmatch, was):
        needs = {key: value for key, value in now.get(name, {}).items() if key in _DEPENDENCIES}
        restored[name] = was[name] | needs
    if restored == now:
        return new
    writer, text = configparser.RawConfigParser(default_section="\0"), io.StringIO()
    writer.optionxform = str  # type: ignore[method-assign,assignment]
    writer.read_dict(restored)
    writer.write(text)
    return text.getvalue()
