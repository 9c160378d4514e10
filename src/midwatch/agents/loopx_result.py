"""The result of a LoopX host: its rules, and what it means to Midwatch."""

import json
from collections.abc import Collection
from typing import Any

from midwatch.agents.fields import Fields
from midwatch.core.results import Ask, Outcome, Replan, WorkerResult
from midwatch.core.text import one_line, plain

SCHEMA = "loopx_turn_result_v0"
PHASES = ["host_execute", "typed_result"]
FAILED = "iteration_failed"
WAIT_SECONDS = 300  # the protocol has no field for it

_MATERIAL = {
    "validated_completion": Outcome.DONE,
    "validated_progress": Outcome.PROGRESS,
    "repair_required": Outcome.REPAIR,
    "replan_required": Outcome.REPLAN,
}
_OUTCOMES = _MATERIAL | {"user_action_required": Outcome.QUESTION, "wait": Outcome.WAIT}
_LIMITS = {
    "classification": 120,
    "recommended_action": 1_200,
    "next_action": 1_200,
    "vision_unchanged_reason": 240,
    "summary": 400,
    "agent_vision_json": 3_200,
}
_CHOICES = {
    "delivery_batch_scale": ("test_only", "single_surface", "multi_surface", "implementation"),
    "delivery_outcome": ("surface_only", "outcome_gap", "outcome_progress", "primary_goal_outcome"),
}
_LISTS = ("completed_phases", "work_evidence", "validation_evidence")
_FIELDS = (  # in the order in which LoopX gives them to a validator
    *("schema_version", "turn_key", "result_kind", "completed_phases", *_LIMITS, *_CHOICES),
    *("path_delta_mode", "work_evidence", "validation_evidence"),
    *("reward_memory_reflection_json", "progress_observation_json"),
)


def accept(answer: dict[str, Any], turn_key: str) -> dict[str, Any]:
    """The result in its normal form. Raises ValueError, which names the rule that it breaks."""
    result = _typed(answer)
    _one_of(result, "schema_version", [SCHEMA])
    if result.get("turn_key") != turn_key:
        raise ValueError("`turn_key` must be that of this turn's request")
    _one_of(result, "result_kind", [*_OUTCOMES, FAILED])
    if result.get("completed_phases") != PHASES:
        raise ValueError(f"`completed_phases` must be exactly {json.dumps(PHASES)}")
    for name, limit in _LIMITS.items():
        if (size := len(result.get(name, ""))) > limit:
            raise ValueError(f"`{name}` may have {limit:,} characters, and has {size:,}")
    if (kind := result["result_kind"]) not in _MATERIAL:
        _forbid(result, f"`{kind}`", "path_delta_mode", "agent_vision_json")
        return result
    _need(result, f"`{kind}`", "classification", "recommended_action", "next_action")
    if result.get("delivery_batch_scale") in ("single_segment", "bounded_segment"):
        result["delivery_batch_scale"] = "single_surface"
    for name, choices in _CHOICES.items():
        _one_of(result, name, choices)
    _check_path(result)
    return result


def claim(result: dict[str, Any]) -> WorkerResult:
    """What an accepted result of any kind but `iteration_failed` says in Midwatch's terms."""
    outcome = _OUTCOMES[result["result_kind"]]
    summary, advice, next_action = (
        plain(result.get(name, "")).strip()
        for name in ("summary", "recommended_action", "next_action")
    )
    asked = "\n".join(dict.fromkeys(filter(None, [summary, advice, next_action])))
    question = Ask(asked or "The host needs you to act, and has not said how.")
    ordered = {name: result[name] for name in _FIELDS if name in result}
    return WorkerResult(
        outcome,
        summary or advice,
        next_action,
        question=question if outcome is Outcome.QUESTION else None,
        wait_seconds=WAIT_SECONDS if outcome is Outcome.WAIT else None,
        check_input=plain(json.dumps(ordered, ensure_ascii=False, separators=(",", ":"))),
        replan=_replan(result["agent_vision_json"]) if "agent_vision_json" in result else None,
    )


def _typed(answer: dict[str, Any]) -> dict[str, Any]:
    """Null and blank text count as left out."""
    result: dict[str, Any] = {}
    for name, value in answer.items():
        if name not in _FIELDS:
            raise ValueError(f"`{one_line(name, 60)}` is not a field of a result")
        if value is None:
            continue
        if name in _LISTS:
            if not _are_texts(value):
                raise ValueError(f"`{name}` must be a list of strings")
            result[name] = value
        elif not isinstance(value, str):
            raise ValueError(f"`{name}` must be a string")
        elif value.strip():
            result[name] = value.strip()
    return result


def _check_path(result: dict[str, Any]) -> None:
    implied = "material_replan" if "agent_vision_json" in result else "unchanged"
    mode = result.setdefault("path_delta_mode", implied)
    _one_of(result, "path_delta_mode", ["unchanged", "material_replan"])
    if mode == "unchanged":
        _forbid(result, "`unchanged`", "agent_vision_json")
        _need(result, "`unchanged`", "vision_unchanged_reason")
        return
    if result["result_kind"] != "replan_required":
        raise ValueError("`material_replan` needs the `result_kind` replan_required")
    _forbid(result, "`material_replan`", "vision_unchanged_reason")
    _need(result, "`material_replan`", "agent_vision_json")
    _replan(result["agent_vision_json"])


def _replan(vision_json: str) -> Replan:
    if (vision := Fields.parse(vision_json)) is None:
        raise ValueError("`agent_vision_json` must hold a JSON object")
    delta = vision["path_delta"]
    if delta["outcome"].text != "replan":
        raise ValueError("`agent_vision_json` needs a `path_delta` whose `outcome` is replan")
    story = {name: delta[name].text.strip() for name in ("prior_assumption", "observed_reality")}
    _need(story, "`path_delta`", *story)
    changes = []
    for name, label in (("changed", ""), ("retained", "retained: "), ("stopped", "stopped: ")):
        if delta[name].present and not _are_texts(delta[name].value):
            raise ValueError(f"`path_delta.{name}` must be a list of strings")
        changes += [label + item.text for item in delta[name].items if item.text.strip()]
    if not changes:
        raise ValueError("`path_delta` needs an entry in `changed`, `retained` or `stopped`")
    assumed, found = map(plain, story.values())
    return Replan(assumed, found, plain("; ".join(changes)))


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _one_of(result: dict[str, Any], name: str, choices: Collection[str]) -> None:
    if result.get(name) not in choices:
        raise ValueError(f"`{name}` must be {' or '.join(choices)}")


def _need(result: dict[str, Any], who: str, *names: str) -> None:
    for name in names:
        if not result.get(name):
            raise ValueError(f"{who} needs `{name}`")


def _forbid(result: dict[str, Any], who: str, *names: str) -> None:
    for name in names:
        if name in result:
            raise ValueError(f"`{name}` is not allowed with {who}")
