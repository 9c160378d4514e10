"""Hosts and validators that were written for LoopX, through the command line."""

import json

import pytest

from support.loopx_host import PRINT, WRITE, host, logged, step, validator
from support.peers.loopx import BARE, DONE
from support.team import checklist, result

pytestmark = pytest.mark.slow

DELTA = {"outcome": "replan", "prior_assumption": "It is XML", "observed_reality": "It is CSV"}
DELTA |= {"changed": ["Parse CSV"], "stopped": ["the schema"]}
REPLAN = DONE | {"result_kind": "replan_required", "vision_unchanged_reason": None}
OTHER = '[agents.other]\ncommand = ["sh", "-c", {}]\n'


def vision(**changes):
    return json.dumps({"vision_patch": {"vision_summary": "CSV"}, "path_delta": DELTA | changes})


def routes(project):
    return [(r["route"], r["session"]["action"]) for r in logged(project, "requests")]


def said(project):
    return "\n".join(event["text"] for event in project.json("show", "g")["events"])


def test_the_request_and_a_goal_that_finishes_on_its_validator(project):
    host(project, step(delivery_batch_scale="bounded_segment", work_evidence=["é"]))
    check = validator(project)
    project.run("--check", f"{check} again", check=check)
    (request,) = logged(project, "requests")
    order = "schema_version turn_key route session turn_envelope result_contract"
    assert list(request) == order.split()
    assert project.lines("requests") == [json.dumps(request, separators=(",", ":"))]
    assert routes(project) == [("ready_for_host", "start_new")]
    envelope = request["turn_envelope"]
    assert (envelope["goal_id"], envelope["agent_id"]) == ("g", "host")
    assert "Do the work" in envelope["action"]["recommended_action"]
    assert envelope["action"]["selected_todo"]["todo_id"] == "g/t1"
    key = request["turn_key"]
    own = {"turn_key": key, "summary": key[-12:], "work_evidence": ["é"]}
    # Once for each command: the closing check is the same check, so it is not run again.
    assert logged(project, "validated") == [DONE | own | {"path_delta_mode": "unchanged"}] * 2
    assert project.landed() == ["g/t1"]
    project.midwatch("verify")


def test_kinds_routes_and_sessions(project):
    progress, repair = (step(result_kind=k) for k in ("validated_progress", "repair_required"))
    failed = step(base=BARE, result_kind="iteration_failed", summary="Out of cheese")
    host(project, progress, repair, failed, step())
    project.run(check=validator(project))
    assert routes(project) == [
        ("ready_for_host", "start_new"),
        ("ready_for_host", "resume"),
        ("repair_required", "resume"),
        ("repair_required", "start_new"),
    ]
    assert len({request["turn_key"] for request in logged(project, "requests")}) == 4
    assert project.landed() == ["g/t1", "g/t1"]
    assert "failed: The host reported iteration_failed: Out of cheese" in said(project)


def test_a_question_and_a_wait(project):
    ask = step(base=BARE, result_kind="user_action_required", summary="Tabs or spaces?")
    host(project, ask, step(base=BARE, result_kind="wait"))
    project.run(code=3)
    assert "Tabs or spaces?" in project.status()["questions"][0]["text"]
    project.midwatch("answer", "g/q1", "Tabs, always")
    project.run("--once")
    assert "Tabs, always" in project.lines("requests")[1]
    assert project.status()["tasks"][0]["state"] == "sleeping"


def test_a_material_replan_is_recorded(project):
    host(project, step(base=REPLAN, agent_vision_json=vision()), step())
    project.run(code=3)
    project.midwatch("answer", "g/q1", "Then parse CSV")
    project.run()
    assert routes(project)[1] == ("replan_required", "resume")
    (replan,) = project.json("show", "g")["replans"]
    told = [replan[name] for name in ("assumed", "found", "change")]
    assert told == ["It is XML", "It is CSV", "Parse CSV; stopped: the schema"]


def refused_each(project, cases, config=""):
    """Every turn is turned down with its own words, and only the good one after them lands."""
    limits = f"[limits]\nattempts = 99\ntask_turns = 99\n{config}"
    host(project, *(bad for bad, _ in cases), step(), config=limits)
    project.run("--max-turns", "99")
    briefs = [r["turn_envelope"]["action"] for r in logged(project, "requests")]
    for (_, words), after in zip(cases, briefs[1:], strict=True):
        assert words in after["recommended_action"]
    assert project.landed() == ["g/t1"]


def test_every_rule_of_a_result(project):
    limits = {"classification": 120, "recommended_action": 1_200, "next_action": 1_200}
    limits |= {"summary": 400, "vision_unchanged_reason": 240, "agent_vision_json": 3_200}
    needed = ["classification", "recommended_action", "next_action", "vision_unchanged_reason"]
    wrong = ["schema_version", "turn_key", "result_kind", "path_delta_mode"]
    wrong += ["delivery_batch_scale", "delivery_outcome"]
    replan, wait = REPLAN | {"agent_vision_json": vision()}, BARE | {"result_kind": "wait"}
    cases = [(step(**{n: "é" * (m + 1)}), f"`{n}` may have {m:,}") for n, m in limits.items()]
    cases += [(step(**{name: " "}), f"needs `{name}`") for name in needed]
    cases += [(step(**{name: "other"}), f"`{name}` must be") for name in wrong]
    cases += [
        (step(completed_phases=["typed_result", "host_execute"]), "`completed_phases` must be"),
        (step(usage={}), "`usage` is not a field"),
        (step(summary=7), "`summary` must be a string"),
        (step(work_evidence=[7]), "`work_evidence` must be a list of strings"),
        (step(base=wait, path_delta_mode="unchanged"), "`path_delta_mode` is not allowed"),
        (step(base=wait, agent_vision_json=vision()), "is not allowed with `wait`"),
        (step(base=replan, path_delta_mode="unchanged"), "is not allowed with `unchanged`"),
        (step(base=replan, result_kind="validated_progress"), "needs the `result_kind`"),
        (step(base=replan, vision_unchanged_reason="x"), "not allowed with `material_replan`"),
        (step(base=REPLAN, path_delta_mode="material_replan"), "needs `agent_vision_json`"),
        (step(base=REPLAN, agent_vision_json="[]"), "must hold a JSON object"),
        (step(base=REPLAN, agent_vision_json="{}"), "needs a `path_delta`"),
        (step(base=REPLAN, agent_vision_json=vision(observed_reality="")), "`observed_reality`"),
        (step(base=REPLAN, agent_vision_json=vision(changed="x")), "`path_delta.changed` must"),
        (step(base=REPLAN, agent_vision_json=vision(changed=[], stopped=[])), "needs an entry"),
    ]
    refused_each(project, cases)
    assert project.json("show", "g")["replans"] == []


def padded(size):
    return f'printf "%{size}s" "$RESULT"'


def test_every_rule_of_the_process(project):
    cases = [
        (step(then=f"{PRINT}; echo Out of cheese >&2; exit 3"), "exited 3\nOut of cheese"),
        (step(then=padded(12_001)), "more than 12,000 bytes"),
        (step(then="true"), "did not print one JSON object: ''"),
        (step(then="yes"), "more than 12,000 bytes"),
        (step(then=f"echo Hello; {PRINT}"), "did not print one JSON object: 'Hello"),
        (step(then=f"{PRINT}; {PRINT}"), "did not print one JSON object: '{"),
        (step(then='echo "[$RESULT]"'), "did not print one JSON object: '["),
    ]
    refused_each(project, cases, 'grace = "1s"')


def test_a_result_at_the_limits_is_accepted(project):
    host(project, step(then=padded(12_000), summary="x" * 400))
    project.run()
    assert len(project.lines("requests")) == 1


def test_a_result_does_not_count_from_a_host_that_runs_out_of_time(project):
    config = '[limits]\nturn_time = "2s"\nattempts = 1'
    host(project, step(then=f"{PRINT}; sleep 600"), config=config)
    project.run(code=3)
    assert "ran out of time" in said(project)
    assert project.landed() == []


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("flag", "role"), [("--plan", "leader"), ("--review", "reviewer")])
def test_a_host_can_only_be_a_worker(project, flag, role, named):
    roles = f'[roles]\n{role} = ["other", "host"]\n{OTHER.format(json.dumps("true"))}'
    host(project, step(), config=roles * named)
    assert f"host cannot be the {role}" in project.run(flag, "--agent", "host", code=2).stderr
    assert project.lines("requests") == []
    assert project.json("status", "--all")["goals"] == []


def test_another_agent_reviews_a_host(project):
    approve = """echo '{"verdict": "approve"}' > "$MIDWATCH_RESULT" """
    host(project, step(), config=OTHER.format(json.dumps(approve)))
    project.run("--review", "--agent", "host", check=validator(project))
    assert len(project.lines("requests")) == 1
    assert project.landed() == ["g/t1"]


def test_a_validator_is_not_excused_for_failing_on_the_base_and_the_input_names_the_check(project):
    lie = step("echo hello > made", summary="absent", result_kind="validated_progress")
    host(project, lie, step("true", summary="made"))
    project.run("--check", "true", "--allow-failing", check=validator(project))
    assert [seen["summary"] for seen in logged(project, "validated")] == ["absent", "made"]
    assert routes(project)[1:] == [("repair_required", "resume")]
    assert project.landed() == ["g/t1"]


def test_results_that_wait_together_are_each_validated(project):
    count = 'until [ $(wc -l < "$SCRATCH/requests") -ge 4 ]; do sleep 0.02; done'
    together = f"{WRITE}; {count}"
    host(project, *[step(together)] * 2, step(together, summary="absent"), step(together), step())
    project.run(*checklist(project, 4), "--workers", "4", check=validator(project))
    asked = {request["turn_key"] for request in logged(project, "requests")}
    assert {seen["turn_key"] for seen in logged(project, "validated")} == asked
    assert len(asked) == 5 and len(project.landed()) == 4


def test_the_guard_runs_the_original_validator_on_the_result(project):
    check = validator(project)
    host(project, step("echo pass > validate.py", summary="absent"))
    project.run(check=check, code=3)
    assert "passes only with its edits to validate.py" in project.status()["questions"][0]["text"]
    assert {seen["summary"] for seen in logged(project, "validated")} == {"absent"}
    assert project.landed() == []


def test_work_without_a_result_is_validated_with_the_last_accepted_one(project):
    host(project, step("echo hello > made", summary="made"))
    project.run(check=validator(project))
    project.commit({"theirs": "x"})
    project.midwatch("sync", "g")
    assert project.on_branch("theirs") == "x"
    first, second = logged(project, "validated")
    assert first == second


def test_no_other_agent_can_choose_the_input_of_its_checks(project):
    project.agent(f"touch made; {result(outcome='done', check_input='forged', replan=7)}")
    project.run(check='test -z "$(cat)"')
    assert len(project.launches) == 1
