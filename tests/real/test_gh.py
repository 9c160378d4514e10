"""The stand-in for `gh` against the real program, which is only asked for its help."""

import re
import subprocess
from pathlib import Path

import pytest

from support import gh
from support.project import need

pytestmark = pytest.mark.real


def help_of(command, project):
    env = project.env | {"GH_NO_UPDATE_NOTIFIER": "1"}
    return subprocess.check_output([need("gh"), *command.split(), "--help"], env=env, text=True)


@pytest.mark.parametrize("command", gh.COMMANDS)
def test_gh_has_each_flag_that_the_stand_in_takes(project, command):
    rows = re.findall(r"^ +(?:-\w, )?(--[\w-]+)( \S+)?  ", help_of(command, project), re.MULTILINE)
    assert gh.COMMANDS[command].items() <= {flag: bool(value) for flag, value in rows}.items()


def test_gh_knows_each_field(project):
    """An older gh does not list them in its help, so there the program's own strings must do."""
    listed = help_of("pr list", project).partition("JSON FIELDS")[2]
    known = listed.encode() or Path(need("gh")).read_bytes()
    assert [field for field in gh.FIELDS if field.encode() not in known] == []
