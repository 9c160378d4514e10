"""What every driver is: lines in, facts and bytes out, and no I/O.

The keeper starts `argv()`, feeds in what the process prints, writes `outbox` to its input and
journals `facts`. The bookkeeping of deliveries and of the one ending is here, so that a driver
only has to translate its protocol.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from msgspec import Struct

from midwatch.core import durations, results
from midwatch.core.failures import Cause, Failure, Stage, classify_exit, describe_code
from midwatch.core.jobs import Steer, Stop, TurnJob
from midwatch.core.locations import Location
from midwatch.core.observations import (
    Activity,
    Child,
    ChildState,
    Delivered,
    Doing,
    Exited,
    Fact,
    Failed,
    Gauged,
    Reported,
    Used,
)
from midwatch.core.settings import Agent, Permissions
from midwatch.core.states import DeliveryState
from midwatch.core.text import clip, one_line
from midwatch.core.usage import Usage


class Place(Struct, frozen=True):
    """What a driver may need to know about the machine that runs the turn."""

    worktree: str
    brief_file: str
    as_root: bool = False
    sandboxed: bool = False  # by Midwatch, so the agent's own sandbox cannot start
    # For an agent's own sandbox.
    writable: list[str] = []
    shares_tmp: bool = True


class Login(Struct, frozen=True):
    ok: bool
    detail: str
    bills: str = ""  # whom, where that can be told


class Driver(ABC):
    roles: ClassVar[frozenset[results.Role]] = frozenset(results.Role)
    resumes: ClassVar[bool] = False
    steers: ClassVar[bool] = False
    watched: ClassVar[bool] = False  # it calls `heard` and keeps `tools`, so silence is a fault
    has_sandbox: ClassVar[bool] = False  # of its own, unless its permissions are `full`
    state: ClassVar[Sequence[Location]] = ()  # where it keeps its sessions and its login
    # What each permission setting means for this agent, as told to the operator.
    allows: ClassVar[Mapping[Permissions, str]] = {}
    # How the agent hands in its result, as told in the brief.
    reporting: ClassVar[str]
    env: Mapping[str, str] = {}  # a turn may add to that of its class
    defaults: Mapping[str, str] = {}  # variables that the user's own override
    instructions: ClassVar[Sequence[str]] = ()  # the first of these files it reads by itself
    oldest: ClassVar[str] = ""  # the earliest version that is known to have all that is used
    # How `doctor` asks the program about itself. Neither may cost a token; empty is no way to.
    version_args: ClassVar[Sequence[str]] = ()
    login_args: ClassVar[Sequence[str]] = ()
    login_input: ClassVar[str] = ""

    # What it is known to report, of "tokens", "cost" and "subscription use". Empty: it depends.
    figures: ClassVar[Sequence[str]] = ()

    @staticmethod
    def bills(env: Mapping[str, str]) -> str | None:
        """Whom it bills, if its environment alone decides that."""
        return None

    @staticmethod
    def read_login(output: str) -> Login | None:
        """The answer in what the program has printed so far, if it is there yet."""
        return None

    @staticmethod
    def trial(agent: Agent, place: Place, command: str) -> tuple[list[str], str]:
        """With `has_sandbox`: a command line and its input that run `command` there, for free."""
        raise NotImplementedError

    @staticmethod
    def read_trial(line: str) -> tuple[int, str] | None:
        """That command's exit code and output, if this line has them."""
        return None

    def __init__(self, job: TurnJob, place: Place) -> None:
        self.job, self.place = job, place
        self.agent = job.launch.agent
        self.model_option = ("--model", self.agent.model) if self.agent.model else ()
        self.prompt = job.fence.delivery
        self.facts: list[Fact] = []
        self.outbox = bytearray()
        self.input_ended = False  # close the input once the outbox is written
        self.finished = False  # the agent has nothing more to do, and should exit
        self.interrupted = False
        self.open: dict[str, bool] = {self.prompt: False}  # unsettled delivery: was it written?
        self.stderr = ""
        self._ending: Reported | Failed | None = None
        self.usage = Usage()
        self._children: set[str] = set()  # those that are running
        self.tools: set[str] = set()  # calls under way, which may take any time and print nothing
        self.time_of_day = 0.0  # as of the last tick
        self._answered = self._at_limit = False
        self._quiet_since: float | None = None

    # What the keeper calls.

    def argv(self) -> list[str]:
        return list(self.agent.command)

    def interactive_argv(self) -> list[str] | None:
        """The agent's own terminal interface on the session. None if it has none."""
        return None

    @abstractmethod
    def begin(self) -> None:
        """The process has started."""

    @abstractmethod
    def line(self, line: str) -> None:
        """A line of its standard output."""

    def error_line(self, line: str) -> None:
        self.stderr = f"{self.stderr}{line[-4_000:]}\n"[-4_000:]

    def result_file(self, content: str) -> None:  # noqa: B027
        """The file at MIDWATCH_RESULT has changed."""

    def steer(self, steer: Steer) -> None:
        self.facts.append(Delivered(steer.delivery, DeliveryState.REJECTED, "it cannot be steered"))

    def interrupt(self) -> bool:
        """Ask the agent to stop. False if the protocol has no way to, and a signal is needed."""
        self.interrupted = True
        return False

    def tick(self, now: float, time_of_day: float) -> None:
        """End a turn that would otherwise wait until its deadline. `now` is monotonic."""
        self.time_of_day = time_of_day
        if self._quiet_since is None or self.tools:
            self._quiet_since = now
        launch = self.job.launch
        limit = launch.silence if self._answered else launch.startup
        if not self.watched or self.finished or self.interrupted or now - self._quiet_since < limit:
            return
        if self._answered:
            said = f"No reply from the model service for {durations.show(limit)} (`limits.silence`)"
            self.give_up(Failure(Cause.TRANSPORT, Stage.TURN, said))
        else:
            said = (
                f"{self.agent.command[0]} did not answer its first message in "
                f"{durations.show(limit)} (`limits.startup`). It may be the wrong program for the "
                f"kind {self.agent.kind}, or a version that Midwatch cannot drive.\n{self.stderr}"
            )
            self.fail(Failure(Cause.UNKNOWN, Stage.LAUNCH, said.strip()))

    def exited(self, code: int, stop: Stop | None) -> None:
        if self._at_limit and stop in (None, Stop.LINGERED):
            stop = Stop.LIMIT
        reported, failed = isinstance(self._ending, Reported), isinstance(self._ending, Failed)
        if self._ending is None and stop is None:
            how = describe_code(code)
            message = f"{self.agent.name} {how} without a result.\n{self.stderr}".strip()
            stage = Stage.LAUNCH if self.prompt in self.open and code > 0 else Stage.TURN
            self.fail(Failure(Cause.UNKNOWN, stage, message))
        for delivery, written in list(self.open.items()):
            state = DeliveryState.UNKNOWN if written else DeliveryState.DEFERRED
            self.delivered(delivery, state, "the agent ended before it gave a receipt")
        self.facts.append(Exited(classify_exit(code, stop, reported=reported, failed=failed)))

    # What a driver calls.

    def send(self, message: Mapping[str, object], delivery: str | None = None) -> None:
        if not self.input_ended:
            self.outbox += json.dumps(message).encode() + b"\n"
            if delivery:
                self.open[delivery] = True

    def delivered(self, delivery: str, state: DeliveryState, reason: str = "") -> None:
        if self.open.pop(delivery, None) is not None:
            self.facts.append(Delivered(delivery, state, reason))

    def queued(self, delivery: str) -> None:
        """The agent holds the message but has not read it, so this is no receipt."""
        if delivery != self.prompt and delivery in self.open:
            self.note(Doing.NOTICE, "A message is queued until the agent's next step")

    def heard(self) -> None:
        """The agent is getting on. A retry or a keep-alive is no sign of that."""
        self._answered, self._quiet_since = True, None

    def note(self, doing: Doing, text: str) -> None:
        if text.strip():
            self.facts.append(Activity(doing, clip(text.rstrip(), 4_000)))

    def child_started(self, id: str, about: str) -> None:
        if id and id not in self._children:
            self._children.add(id)
            self.facts.append(Child(id, ChildState.RUNNING, one_line(about, 300)))

    def child_ended(self, id: str, report: str | None) -> None:
        """Without a report it was cut off, and will be detached with the turn's end."""
        if id in self._children and report is not None:
            self.facts.append(Child(id, ChildState.FINISHED, one_line(report, 300)))
        self._children.discard(id)

    def use(self, usage: Usage) -> None:
        usage = self.agent.price.estimate(usage) if self.agent.price else usage
        if usage != self.usage:
            self.usage = usage
            self.facts.append(Used(usage))

    def gauge(self, used_percent: float | None, resets_at: float | None) -> None:
        if used_percent is not None and 0 <= used_percent <= 1_000:
            self.facts.append(Gauged(min(used_percent, 100), resets_at))

    def report(self, answer: object) -> None:
        """End the turn with the agent's answer, which is a claim until it has been validated."""
        try:
            self._end(Reported(results.read(answer, self.job.role)))
        except ValueError as fault:
            self.report_fault(str(fault))

    def report_fault(self, fault: str) -> None:
        self._end(Reported(None, fault))

    def fail(self, failure: Failure) -> None:
        self._end(Failed(failure))

    def give_up(self, failure: Failure) -> None:
        """Fail a turn in which the agent itself would go on trying."""
        self.interrupt()
        self.fail(failure)

    def stop_at_limit(self) -> None:
        """The agent has stopped itself at the allowance that it was given."""
        self._at_limit = True
        self.finish()

    def finish(self) -> None:
        self.finished = self.input_ended = True

    def _end(self, ending: Reported | Failed) -> None:
        if self._ending is None:
            if isinstance(ending, Reported):
                self.delivered(self.prompt, DeliveryState.ACCEPTED)
            self._ending = ending
            self.facts.append(ending)
        self.finish()


def cause_of_status(status: float | None) -> Cause | None:
    """What an HTTP status from a model service means."""
    match status:
        case None:
            return None
        case 401 | 403:
            return Cause.ACCESS
        case 402:
            return Cause.BILLING
        case 429:
            return Cause.RATE_LIMIT
        case 408:
            return Cause.TRANSPORT
    return Cause.AVAILABILITY if status >= 500 else Cause.INVALID_REQUEST
