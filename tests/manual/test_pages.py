"""What the manual shows is accepted by the product, and what the product has is in the manual."""

import re
import shlex
import tomllib
from itertools import pairwise, takewhile

import pytest

from midwatch.config import file
from support.interface import commands, configuration_keys, flags
from support.manual import PAGES, ROOT, blocks, text, tokens

each_page = pytest.mark.parametrize("page", PAGES)


def anchors(page):
    """As GitHub makes them."""
    seen = []
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w\- ]", "", heading.content.lower()).replace(" ", "-")
            yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
            seen.append(slug)


def invocations(script):
    """The arguments of each `midwatch` that a shell would start."""
    start = r"(?:^\$? *|[|&;] |run: |/env |-- |=\S+ )midwatch (.*)"
    for line in script.replace("\\\n", "").splitlines():
        while found := re.search(start, line):
            line = found[1]
            words = shlex.shlex(line, posix=True, punctuation_chars=True)
            words.whitespace_split = True
            yield list(takewhile(lambda word: word[:1] not in "|&;<>", words))


@each_page
def test_links_lead_somewhere(page):
    for token in tokens(page):
        link = token.attrGet("href") or token.attrGet("src")
        if link and "://" not in link:
            name, _, anchor = link.partition("#")
            target = (ROOT / page).parent / name if name else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@each_page
def test_command_lines_parse(page):
    for script in blocks(page, "sh", "console", "ini", "crontab", "yaml"):
        for name, *args in invocations(script):
            commands()[name].make_context(name, args)


@each_page
def test_commands_in_prose_exist(page):
    for token in tokens(page):
        if token.type == "code_inline" and token.content.startswith("midwatch "):
            name, *words = token.content.split()[1:]
            if name != "COMMAND":
                assert name in commands(), token.content
                given = {word for word in words if word.startswith("-") and word != "-"}
                assert given <= {"--help", *flags(commands()[name])}, token.content


@each_page
def test_toml_loads(page, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for block in blocks(page, "toml"):
        more = block.startswith(" ")  # lines to add to the list before it
        written = f"wrapper = [\n{block}]" if more else block
        tomllib.loads(written)
        # Codex's own setting and a task list are tried where they belong.
        if not block.startswith("env_vars") and "[[task]]" not in block:
            (tmp_path / file.NAME).write_text(written)
            assert file.load(tmp_path) != file.Config(), block


def test_every_command_and_flag_is_documented():
    page = text("docs/commands.md")
    of_run = page.partition("## Options of `run`")[2].partition("\n## ")[0]
    for name, command in commands().items():
        rows = re.findall(rf"^\|[^|]*`{name}[ `].*", page.partition("\n## ")[0], re.MULTILINE)
        assert rows, f"{name} has no row"
        named = re.findall(r"--?[a-z][a-z-]*", of_run if name == "run" else " ".join(rows))
        assert not set(flags(command)) - {"--json", *named}, name


def test_every_configuration_key_is_documented():
    keys = text("docs/configuration.md")
    for table, key in configuration_keys():
        if table in ("agents.*.quota", "prices.*"):
            assert re.search(rf"\b{key}\b", blocks("docs/spending.md", "toml")[0]), key
        else:
            name = f"{table}.{key}".lstrip(".").replace("*", "NAME")
            assert re.search(rf"`{re.escape(name)}[.`]", keys), name


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", text("README.md"), re.MULTILINE)
    assert sorted(listed) == PAGES[1:]


def test_help_has_every_command_once_under_a_heading_and_whole(project):
    sections = project.midwatch("--help").stdout.partition("Before the first night:")[2]
    assert sorted(re.findall(r"^  (\w+) ", sections, re.MULTILINE)) == sorted(commands())
    assert "In the morning:\n  report " in sections
    assert "..." not in sections
