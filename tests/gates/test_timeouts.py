"""A check that times out says nothing about a commit, so it is run again and costs no turn."""

import pytest

from support.team import team

pytestmark = pytest.mark.slow

LIMIT = '[limits]\ncheck_time = "1s"\ngrace = "0.1s"'


def hangs(times, where):
    """A check that hangs on its first runs on the commits of which `where` is true."""
    counted = f'echo >> "$SCRATCH/runs"; [ $(wc -l < "$SCRATCH/runs") -gt {times} ] || sleep 100'
    return f"if {where}; then {counted}; fi"


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("where", ["test -e t1.txt", "test ! -e t1.txt"])
def test_a_check_that_times_out_and_then_works_costs_no_turn(project, times, where):
    team(project, config=LIMIT)
    project.run(check=hangs(times, where))
    assert (project.launches, project.landed()) == (["g/t1/1"], ["g/t1"])
    assert len(project.lines("runs")) == times + 1


def test_a_time_out_is_not_remembered_for_the_same_tree(project):
    team(project, {"*": "echo 1 > t1.txt"}, config=LIMIT)
    project.run(check=hangs(3, "test -e t1.txt"))
    assert "timed out after 1s" in project.brief(2)
    assert (len(project.launches), project.landed()) == (2, ["g/t1"])
