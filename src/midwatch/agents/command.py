"""Any program as an agent: the brief on its input, the result in a file."""

import re

from midwatch.agents.driver import Driver, Place
from midwatch.agents.fields import Fields
from midwatch.core.failures import Cause, Failure, Stage, describe_code
from midwatch.core.jobs import Stop, TurnJob
from midwatch.core.observations import Doing
from midwatch.core.results import Role
from midwatch.core.usage import believable

_PLACEHOLDER = re.compile(r"\{brief(_file)?\}")


class CommandDriver(Driver):
    reporting = (
        "As your last step, write one JSON object to the file that the environment variable "
        "`MIDWATCH_RESULT` names, then exit with status 0."
    )

    def __init__(self, job: TurnJob, place: Place) -> None:
        super().__init__(job, place)
        self._answer: str | None = None
        self._tail = ""

    def argv(self) -> list[str]:
        values = {"{brief}": self.job.brief, "{brief_file}": self.place.brief_file}
        return [
            _PLACEHOLDER.sub(lambda found: values[found[0]], word) for word in self.agent.command
        ]

    def begin(self) -> None:
        self.outbox += self.job.brief.encode()
        self.open[self.prompt] = True
        self.input_ended = True

    def line(self, line: str) -> None:
        self._tail = f"{self._tail}{line[-2_000:]}\n"[-2_000:]
        self.note(Doing.OUTPUT, line)

    def error_line(self, line: str) -> None:
        self.line(line)

    def result_file(self, content: str) -> None:
        self._answer = content
        if answer := Fields.parse(content):  # otherwise it may be half written
            usage = answer["usage"]
            figures = (usage[name].value for name in ("input_tokens", "output_tokens", "cost_usd"))
            self.use(believable(*figures))
            self.finish()

    def exited(self, code: int, stop: Stop | None) -> None:
        if (code == 0 and stop is None) or (stop and self.finished and self._answer):
            if self._answer is None and self.job.role is not Role.WORKER:
                self.report_fault("you wrote no file at MIDWATCH_RESULT")
            else:
                self.report({"outcome": "done"} if self._answer is None else self._answer)
        elif stop is None:
            how = describe_code(code)
            self.fail(Failure(Cause.UNKNOWN, Stage.TURN, f"The agent {how}.\n{self._tail}".strip()))
        super().exited(code, stop)
