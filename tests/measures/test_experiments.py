"""Goals that move a number, through the command line."""

import signal

import pytest

from support.team import APPROVE, brief, says, team

BENCH = 'echo "$(cat cost) ms"\n'


def tries(*costs):
    return {
        f"t{n}/*": f"echo {cost} > cost; {says('done', summary=f'Idea {n}')}"
        for n, cost in enumerate(costs, 1)
    }


def run(project, turns, *args, config="", measure=("--minimize", "sh bench.sh"), **options):
    team(project, turns, config)
    return project.run(*measure, *args, **options)


@pytest.fixture(autouse=True)
def measured(project):
    project.commit({"bench.sh": BENCH, "cost": "100\n"})


def results(project):
    return [(each["kept"], each["after"]) for each in project.json("report")["experiments"]]


def test_gains_land_and_losses_are_kept_in_refs(project):
    done = run(project, tries(80, 60, 140, 60.0), "--patience", "2")
    assert project.landed() == ["g/t1", "g/t2"] and project.on_branch("cost") == "60"
    assert project.git("show", "refs/midwatch/g/t3/1:cost") == "140"
    assert "80ms -> 60ms (-25.0%)" in project.git("log", "-1", "--format=%B", "midwatch/g")
    assert project.git("log", "-1", "--format=%s", "midwatch/g") == "Idea 2"
    assert "100ms -> 60ms (-40.0%)" in done.stdout
    assert results(project) == [(True, 80), (True, 60), (False, 140), (False, 60)]
    last = brief(project, "t4/1")
    assert "The best so far is 60ms" in last and "60ms -> 140ms (+133.3%)): Idea 3" in last
    goal = project.status()
    assert (goal["measure"]["start"], goal["measure"]["best"], goal["questions"]) == (100, 60, [])
    project.midwatch("verify")


def test_a_target_ends_it_and_a_missed_one_exits_4(project):
    turns = tries(90, 95, 40)
    run(project, turns, "--target", "0.05s", "--patience", "1", code=4)
    run(project, turns, code=4)
    assert len(project.launches) == 2
    assert "target is reached" in run(project, turns, "--patience", "5").stdout
    assert len(project.launches) == 3


def test_a_target_that_is_met_already_costs_no_turn(project):
    run(project, {}, "--target", "90", measure=("--maximize", "cat cost"))
    assert not project.launches


def test_after_a_drop_what_remains_is_measured(project):
    run(project, tries(90, 80), "--target", "80")
    project.midwatch("drop", "t2")
    measure = project.status()["measure"]
    assert (measure["best"], measure["kept"]) == (90, 1)
    project.midwatch("verify")


def test_a_broken_confirmation_is_shown_only_on_the_terminal(project):
    run(project, tries(90), "--max-turns", "1", code=4)
    assert "echo hidden" in project.run("--confirm", "echo hidden", code=2).stderr
    assert "hidden" not in str([project.status(), project.json("report"), project.json("logs")])


def test_the_usual_limits_apply(project):
    run(project, tries(90, 80, 70), "--max-turns", "2", code=4)
    assert project.on_branch("cost") == "80"


def test_no_kind_of_loss_asks_or_gets_a_second_turn(project):
    turns = {
        "t1/*": "echo 1 > cost; touch broken",
        "t2/*": "echo nan > cost",
        "t3/*": says("no_change", summary="No idea left"),
        "t4/*": "echo 1 > cost; echo true > check.sh; touch broken",
        "t5/*": says("done"),
        "t6/*": f"echo 50 > cost; {says('progress')}",
        "t7/*": says("replan"),
    }
    project.commit({"check.sh": "test ! -e broken\n"})
    run(project, turns, "--max-turns", "7", check="sh check.sh", code=4)
    assert project.launches == [f"g/t{n}/1" for n in range(1, 8)]
    assert project.landed() == ["g/t6"] and not project.status()["questions"]


def test_a_crash_that_ends_in_a_small_number_is_no_gain(project):
    project.commit({"bench.sh": "exec sh app.sh\n", "app.sh": "echo took 100\n"})
    run(project, {"*": "echo 'echo error in line 3; exit 1' > app.sh"}, "--patience", "1")
    assert not project.landed()


def test_a_winner_is_measured_again_on_what_has_landed_since(project):
    project.commit({"bench.sh": "cat cost* | sort -n | head -1\n"})
    landed = 'until git -C "$SCRATCH/../my répo" cat-file -e midwatch/g:cost1; do sleep 0.1; done'
    turns = {
        "t1/*": "await second; echo 50 > cost1",
        "t2/*": f"signal second; {landed}; echo 70 > cost2",
    }
    run(project, turns, "--workers", "2", "--max-turns", "2", code=4)
    assert project.landed() == ["g/t1"] and results(project) == [(True, 50), (False, 50)]


def test_a_gain_that_needs_an_edit_to_the_script_or_its_data_is_none(project):
    script = 'echo "METRIC t=$(($(cat cost) * $(wc -l < data/rows.csv)))"\n'
    project.commit({"bench.sh": script, "data/rows.csv": "a\nb\n"})
    turns = {
        "t1/*": "echo 'echo METRIC t=1' > bench.sh",
        "t2/*": "echo a > data/rows.csv",
        "t3/*": "echo 90 > cost; echo 'echo METRIC t=1' > bench.sh",
        "t4/*": "echo 80 > cost",
    }
    run(project, turns, "--target", "160")
    assert results(project) == [(False, 200), (False, 200), (True, 180), (True, 160)]
    [flagged] = project.json("merge", code=3)["flagged"]
    assert "it edits bench.sh" in flagged["flags"][0]


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("python3 -m tools.speed", "tools/speed.py"),
        ("cd tools && python3 speed.py", "tools/speed.py"),
        ("sh go.sh", "tools/time.sh"),
    ],
)
def test_a_script_is_protected_however_it_is_called(project, command, script):
    files = {"tools/speed.py": "print(100)\n", "tools/time.sh": "echo 100\n"}
    project.commit({**files, "go.sh": "sh tools/time.sh\n"})
    turns = {"*": f"tr -d 0 < {script} > new; mv new {script}"}
    run(project, turns, "--patience", "1", measure=("--minimize", command))
    assert results(project) == [(False, 100)]


def test_a_gain_that_the_confirmation_denies_does_not_land_and_no_agent_hears_of_it(project):
    project.commit({"other": "7777\n"})
    spy = 'env >> "$SCRATCH/seen"; '
    turns = {"t1/*": f"{spy}echo 1 > cost; echo 8888 > other", "t2/1": f"{spy}echo 2 > cost"}
    done = run(project, turns, "--confirm", "cat other # hidden", "--target", "2", "--review")
    assert project.landed() == ["g/t2"]
    told = [project.brief(n) for n in (1, 2, 3)] + project.lines("seen")
    told += [project.git("log", "midwatch/g"), done.stdout]
    assert not [word for word in ("# hidden", "8888", "7777", "--confirm") if word in "".join(told)]


NOISY = """n=$(($(cat "$SCRATCH/runs" 2>/dev/null | wc -l) + 1)); cat cost >> "$SCRATCH/runs"
echo $(($(cat cost) + n * 7 % 5 - 2))
"""


def test_a_noisy_measure_is_run_in_turns_with_the_best(project):
    project.commit({"bench.sh": NOISY})
    run(project, tries(100, 80) | {"t1/*": "touch nothing"}, "--target", "85")
    assert project.landed() == ["g/t2"]
    runs = project.lines("runs")
    last = runs[runs.index("80") :]
    assert last[:4] == ["80", "100", "100", "80"] and last.count("80") == last.count("100") < 11
    assert project.status()["measure"]["noise"] > 0


def test_a_machine_that_slows_down_does_not_turn_a_gain_into_a_loss(project):
    slowly = 'test -e "$SCRATCH/slow" && echo $(($(sh fast.sh) * 2)) || sh fast.sh\n'
    project.commit({"fast.sh": NOISY, "bench.sh": slowly})
    run(project, {"t1/*": "signal slow; echo 70 > cost"}, "--max-turns", "1", code=4)
    measure = project.status()["measure"]
    assert measure["best"] / measure["start"] == pytest.approx(0.7, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    "point",
    [
        *(
            f"{side}:{step}"
            for side in ("before", "after")
            for step in ("add_experiment", "record_best")
        ),
        *(f"after:store_check:{n}" for n in (3, 9, 12)),
        "before:intend",
        "after:move_branch:2",
    ],
)
def test_a_kill_repeats_no_turn_and_lands_nothing_unmeasured(project, point):
    project.commit({"bench.sh": NOISY})
    cost = '$(echo 80 120 60 | cut -d " " -f "$n")'
    project.agent(f"echo {cost} > cost")
    args = project.run_args("--minimize", "sh bench.sh", "--target", "65")
    project.midwatch(*args, env={"MIDWATCH_CRASH_AT": point}, code=-signal.SIGKILL)
    project.midwatch(*args)
    assert len(project.launches) == len(set(project.launches)) == 3
    assert [kept for kept, _ in results(project)] == [True, False, True]
    assert project.git("log", "midwatch/g").count("medians of") == 2
    project.midwatch("verify")


def test_no_check_runs_beside_a_noisy_measure(project):
    alone = 'mkdir "$SCRATCH/busy" || touch "$SCRATCH/overlap"; sleep 0.05; rmdir "$SCRATCH/busy"'
    project.commit({"bench.sh": f"{alone}\n{NOISY}"})
    look = 'test ! -e "$SCRATCH/busy" || touch "$SCRATCH/overlap"'
    check = f"for n in 1 2 3 4 5; do {look}; sleep 0.05; done"
    turns = {"*/review/*": APPROVE, "*": 'echo "$MIDWATCH_TURN" > "file$n"'}
    run(project, turns, "--workers", "3", "--review", "--patience", "3", check=check)
    assert len(results(project)) >= 3 and not (project.scratch / "overlap").exists()


@pytest.mark.parametrize("output", ["", "all good", "loss: NaN", "METRIC t=inf"])
def test_no_number_on_the_base_is_refused_before_any_turn(project, output):
    said = run(project, {}, measure=("--minimize", f"echo {output}"), code=2).stderr
    assert f"{output}\n(exited 0)" in said and "$ echo" in said and not project.launches


@pytest.mark.parametrize("command", ["wc -c < dist/app.js", "no-mypy src | grep -c error:"])
def test_what_is_missing_gives_no_value(project, command):
    said = run(project, {}, measure=("--minimize", command), code=2).stderr
    assert "prints no number" in said and not project.launches


def test_a_bundle_that_is_gone_has_not_shrunk(project):
    run(project, {"*": "rm cost"}, "--patience", "1", measure=("--minimize", "cat cost | wc -c"))
    assert not project.landed()


def test_an_ambiguous_number_says_what_it_was_taken_for(project):
    done = run(project, {}, "--target", "1234", measure=("--minimize", "echo 1,234"))
    assert "1,234 is taken for 1234" in done.stdout


def test_the_first_metric_counts_however_long_the_output_and_others_are_recorded(project):
    noise = "seq 20000"
    script = (
        f'{noise}; printf "METRIC t=\\033[1m$(cat cost)\\033[0m\\nMETRIC mem=3MB\\n"; {noise}\n'
    )
    project.commit({"bench.sh": script})
    run(project, tries(50), "--target", "50")
    [experiment] = project.json("report")["experiments"]
    assert (experiment["after"], experiment["metrics"]) == (50, {"mem": "3MB"})


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--minimize", "a", "--maximize", "b"], "contradict"),
        (["--target", "5"], "need --minimize"),
        (["--minimize", "a", "--target", "low"], "takes a number"),
        (["--minimize", "a", "--patience", "0"], "positive"),
        (["--minimize", "a", "--plan"], "cannot have --plan"),
    ],
)
def test_bad_options(project, args, said):
    project.agent("true")
    assert said in project.run(*args, code=2).stderr
