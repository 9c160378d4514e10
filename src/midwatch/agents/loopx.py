"""A host written for LoopX: one request on its input, one result on its output."""

import hashlib
import json

from midwatch.agents import loopx_result
from midwatch.agents.driver import Driver, Place
from midwatch.agents.fields import Fields
from midwatch.core.failures import Cause, Failure, Stage, describe_code
from midwatch.core.jobs import Stop, TurnJob, TurnReason
from midwatch.core.observations import Doing, Opened, Reported
from midwatch.core.results import Role
from midwatch.core.states import DeliveryState
from midwatch.core.text import one_line

_OUTPUT_LIMIT = 12_000
_ROUTES = {
    TurnReason.WORK: "ready_for_host",
    TurnReason.REPAIR: "repair_required",
    TurnReason.REPLAN: "replan_required",
}


class LoopxDriver(Driver):
    roles = frozenset({Role.WORKER})
    resumes = True
    reporting = (
        "End with the LoopX result that your host asks for, and not with the object below. Its "
        "kinds stand for these outcomes: `validated_completion` for done, `validated_progress` "
        "for progress, `repair_required` for repair, `replan_required` for replan, "
        "`user_action_required` for question, and `wait`. The checks get it on their input."
    )

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        digest = hashlib.sha256(f"{job.fence.turn} {self.prompt}".encode()).hexdigest()
        self._key = f"sha256:{digest}"
        self._lines: list[str] = []
        self._size = -1  # the last line's end is not counted

    def begin(self) -> None:
        request = json.dumps(self._request(), ensure_ascii=False, separators=(",", ":"))
        self.outbox += request.encode(errors="replace")
        self.open[self.prompt] = True
        self.input_ended = True

    def line(self, line: str) -> None:
        self._size += len(line.encode(errors="replace")) + 1
        if self._size <= _OUTPUT_LIMIT:
            self._lines.append(line)
        elif not self.interrupted:
            self._failed(f"printed more than {_OUTPUT_LIMIT:,} bytes")

    def error_line(self, line: str) -> None:
        super().error_line(line)
        self.note(Doing.OUTPUT, line)

    def exited(self, code: int, stop: Stop | None) -> None:
        """A result counts only from a host that then exits 0 by itself."""
        if stop is None and not self.finished:
            output = "\n".join(self._lines)
            self.note(Doing.SAY, output)
            if code:
                self._failed(describe_code(code))
            elif (answer := Fields.parse(output)) is None:
                self._failed(f"did not print one JSON object: {one_line(output, 80)!r}")
            else:
                self._take({name: answer[name].value for name in answer.keys})
        super().exited(code, stop)

    def _take(self, answer: dict[str, object]) -> None:
        try:
            result = loopx_result.accept(answer, self._key)
        except ValueError as fault:
            self.report_fault(str(fault))
            return
        if result["result_kind"] == loopx_result.FAILED:
            self.delivered(self.prompt, DeliveryState.ACCEPTED)
            self._failed(f"reported {loopx_result.FAILED}: {result.get('summary', 'no summary')}")
        else:
            self.facts.append(Opened(self.job.fence.session))  # the host keeps its own handle
            self._end(Reported(loopx_result.claim(result)))

    def _failed(self, how: str) -> None:
        """A host cannot say that its session is lost, so after any failure it starts a new one."""
        message = f"The host {how}\n{self.stderr}".strip()
        self.fail(Failure(Cause.UNKNOWN, Stage.TURN, message, session_survives=False))

    def _request(self) -> dict[str, object]:
        """Simple hosts look for `turn_key` before the first nested object, so the order counts."""
        job = self.job
        return {
            "schema_version": "loopx_turn_host_request_v0",
            "turn_key": self._key,
            "route": _ROUTES[job.launch.occasion],
            "session": {
                "schema_version": "loopx_turn_session_binding_v0",
                "action": "resume" if job.launch.resume else "start_new",
            },
            "turn_envelope": {
                "schema_version": "loopx_turn_envelope_v0",
                "ok": True,
                "goal_id": job.goal,
                "agent_id": self.agent.name,
                "decision": "run",
                "should_run": True,
                "state": "eligible",
                "reason": "the task is ready",
                "action": {
                    "recommended_action": job.brief,
                    "primary_action": job.title,
                    "must_attempt": True,
                    "delivery_allowed": True,
                    "selected_todo": {"todo_id": job.task, "priority": "P0", "status": "open"},
                },
                "user": {"action_required": False, "open_count": 0},
                "required_reads": [],
            },
            "result_contract": {
                "schema_version": loopx_result.SCHEMA,
                "completed_phases": loopx_result.PHASES,
                "stdout": f"one JSON object of at most {_OUTPUT_LIMIT} bytes",
            },
        }
