"""A file is read right, or whoever starts the goal is told which encoding was guessed."""

import codecs
import io
import random
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from midwatch.errors import InputError
from midwatch.system.files import read_stream
from support.mcp_client import connected
from support.server import Server

WESTERN = ["Café", "Prüfen", "Größe ändern", "Où ça ?", "Añadir año", "Blåbær", "“Quote” — 5 €"]
CYRILLIC = ["Исправить дату", "Добавить тесты для парсера", "Виправити їжак", "Обновить README"]
OTHERS = ["é", "Я", "Łódź", "Zażółć gęślą jaźń", "表", "日付を直す", "한글", "🎉", "→←↑↓", "ÃÂ"]
GERMAN_CONFIGURATION = 'check = "echo Größe"\n[agents.mine]\nkind = "command"\ncommand = "true"\n'


def read(data):
    return read_stream(io.BytesIO(data), "list", 10_000)


def plan(project, data):
    project.agent("true")
    project.write({"t.md": data})
    return project.json(*project.run_args("--tasks", "t.md", "--dry-run"))["goals"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_right_however_short_and_without_a_notice(encoding):
    for title in (*WESTERN, *CYRILLIC, *OTHERS, "encoding: cp1252 é"):
        for text in (title, f"- [ ] {title}\n"):
            decoded = read(text.encode(encoding))
            assert (decoded.text, decoded.notices("list")) == (text, [])


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\xa0\ufeff"), max_size=12))
def test_valid_utf_8_is_never_taken_for_anything_else(text):
    assert read(text.encode()) == (text, "utf_8")


@pytest.mark.parametrize(("page", "titles"), [(1252, WESTERN), (1251, CYRILLIC)])
def test_a_windows_code_page_is_read_right_and_named(page, titles):
    for text in (f"- [ ] {title}\n" for title in titles):
        decoded = read(text.encode(f"cp{page}"))
        [notice] = decoded.notices("list")
        assert decoded.text == text and f"Windows-{page}" in notice


@pytest.mark.parametrize(("title", "encoding"), [("Popraw błąd", "cp1250"), ("テスト", "cp932")])
def test_another_code_page_is_never_misread_in_silence(title, encoding):
    [notice] = read(f"- [ ] {title}\n".encode(encoding)).notices("list")
    assert "save it as UTF-8" in notice


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(random.Random(1).randbytes(2_000), id="binary"),
        pytest.param(bytes(range(1, 256)), id="binary without a zero"),
        pytest.param("- [ ] Дата\n".encode("utf-16-le"), id="UTF-16 LE without a mark"),
        pytest.param("- [ ] Date\n".encode("utf-16-be"), id="UTF-16 BE without a mark"),
    ],
)
def test_what_cannot_be_read_is_refused(data):
    with pytest.raises(InputError, match=r"list is not text .* Save it as UTF-8"):
        read(data)


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_utf_8_with_one_stray_byte_keeps_its_tasks_and_is_named(project, mark):
    found = plan(project, mark + "- [ ] Größe\n".encode() + b"- [ ] Don\x92t\n")
    [notice] = found["notices"]
    assert len(found["new_tasks"]) == 2
    assert notice.startswith("t.md is not valid UTF-8, and was read as Windows-")


def test_run_names_the_encoding_of_a_list(project):
    assert plan(project, "- [ ] Исправить дату\n".encode())["notices"] == []
    found = plan(project, "- [ ] Исправить дату\n".encode("cp1251"))
    assert found["new_tasks"] == ["Исправить дату"]
    assert "Windows-1251" in found["notices"][0]
    project.agent("echo work > work.txt")
    assert "Windows-1251" in project.run("--tasks", "t.md").stdout
    with (project.repo / "t.md").open("rb") as piped:
        said = project.run("--tasks", "-", "--dry-run", stdin=piped).stdout
    assert "standard input is not valid UTF-8" in said


def test_run_names_the_encoding_of_the_configuration(project):
    project.write({"midwatch.toml": GERMAN_CONFIGURATION.encode("cp1252")})
    [found] = project.json("run", "Work", "--dry-run")["goals"]
    [notice] = found["notices"]
    assert found["checks"] == ["echo Größe"]
    assert "midwatch.toml is not valid UTF-8, and was read as Windows-1252" in notice


@pytest.mark.slow
def test_every_other_way_to_start_names_it_too(project):
    project.write({"midwatch.toml": GERMAN_CONFIGURATION.encode("cp1252")})
    project.write({"t.md": "- [ ] Исправить дату\n".encode("cp1251")})
    assert "Windows-1252" in Server(project).launch()["message"]
    with connected(project) as tools:
        said = tools.json("run", task_file="t.md", goal="m")["message"]
    assert "Windows-1251" in said and "Windows-1252" in said
    script = "from midwatch import api; print(api.create_goal(tasks='t.md', id='p').notices)"
    said = subprocess.check_output(
        [sys.executable, "-c", script], cwd=project.repo, env=project.env, text=True
    )
    assert "Windows-1251" in said and "Windows-1252" in said


@pytest.mark.parametrize(
    "text",
    ["- [ ] Fix it\n", '[[task]]\ntitle = "Fix it"\n', '[{"number": 1, "title": "Fix it"}]'],
)
def test_no_break_spaces_are_spaces_in_every_syntax(project, text):
    assert plan(project, text.replace(" ", "\xa0"))["new_tasks"] == ["Fix it"]


def test_a_line_is_known_again_however_its_accents_and_quotes_are_stored(project):
    project.agent("echo work > work.txt")
    project.write({"t.md": "- [ ] Réparer l'été\n"})
    project.run("--tasks", "t.md")
    saved_again = unicodedata.normalize("NFD", "- [ ] Réparer l\u2019été\n")
    assert plan(project, saved_again)["new_tasks"] == []


def test_status_does_not_load_the_decoder(project):
    project.agent("echo work > work.txt")
    project.run()
    imports = project.midwatch("status", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "midwatch.store" in imports and "charset_normalizer" not in imports
