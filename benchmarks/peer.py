"""A landed task beside a turn of LoopX, if `make .tools/loopx/.installed` has installed that."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from product import Goal
from scratch import CHECK, Scratch, expect
from table import Row, by_turns

LOOPX = Path(__file__).parents[1] / ".tools/loopx/bin/loopx"
TASKS, ROUNDS = 10, 3
_RESULT = {
    "schema_version": "loopx_turn_result_v0",
    "turn_key": "%s",
    "completed_phases": ["host_execute", "typed_result"],
    "result_kind": "validated_completion",
    "delivery_batch_scale": "single_surface",
    "delivery_outcome": "outcome_progress",
} | dict.fromkeys(
    ("classification", "recommended_action", "next_action", "vision_unchanged_reason"), "Done"
)
_HOST = f"""key=$(grep -oE 'sha256:[0-9a-f]{{64}}' | head -n 1)
echo "$key" > work.txt; printf '{json.dumps(_RESULT)}' "$key"
"""


def rows(base: Path, full: bool) -> Iterator[Row]:
    if not LOOPX.exists():
        print("To compare with LoopX: make .tools/loopx/.installed", file=sys.stderr)
        return
    ours, theirs = by_turns(
        ROUNDS, lambda: Goal(Scratch(base), TASKS + 1).seconds_per_task(TASKS), lambda: _turn(base)
    )
    yield Row("One landed task", "ms", ours, "LoopX 0.4.8 by command", theirs)


def _turn(base: Path) -> float:
    scratch = Scratch(base)
    (empty := scratch.repo / "empty").mkdir()

    def loopx(words: str, *more: str) -> dict:
        argv = [str(LOOPX), "--format", "json", *words.split(), "--goal-id", "g", *more]
        return json.loads(scratch.run(*argv))

    loopx("bootstrap --project . --no-onboarding-scan --codex-app-heartbeat no")
    loopx("register-agent --agent-id host --execute")
    loopx("todo add --role agent --task-class advancement_task", "--text", "[P0] Work")
    began = time.perf_counter()
    outcome = loopx(
        "turn run-once --host generic-cli --agent-id host --project . --execute",
        *("--scan-root", str(empty), "--host-command-json", json.dumps(["/bin/sh", "-c", _HOST])),
        *("--validation-command-json", json.dumps([CHECK])),
    )
    taken = time.perf_counter() - began
    expect(outcome.get("status") == "committed", f"LoopX did not commit its turn: {outcome}")
    return taken
