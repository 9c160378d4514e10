"""An executor whose jobs advance only when told to, and which remembers what really happened."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from midwatch.core import observations as seen
from midwatch.core.failures import Cause, Exit, ExitKind, Failure, Stage, classify_exit
from midwatch.core.jobs import Job, TurnJob
from midwatch.core.results import Outcome, Result, Role, WorkerResult
from midwatch.core.states import DeliveryState
from midwatch.core.usage import Usage
from midwatch.core.verdicts import CheckRun, CommandRun, Status
from midwatch.system import crash
from simulation import agents

ANSWERS = {Role.WORKER: agents.work, Role.REVIEWER: agents.review, Role.LEADER: agents.lead}
_FORGED = WorkerResult(Outcome.NO_CHANGE, "This result must never count.")


@dataclass
class Process:
    job: Job
    life: object = None  # a generator of facts, until the job has ended
    journal: list[seen.Observation] = field(default_factory=list)
    heard: dict[str, str] = field(default_factory=dict)  # what the agent read, by delivery
    result: Result | None = None
    usage: Usage = field(default_factory=Usage)
    launched: bool = False


class FakeExecutor:
    def __init__(self, world):
        self._world = world
        self.processes, self._halts, self._steers = {}, {}, {}
        self.passed = set()  # of trees and commands

    @property
    def running(self):
        return [process for process in self.processes.values() if process.life]

    def start(self, job, offset):
        if job.key in self.processes:
            assert self.processes[job.key].job == job, "a launch was edited"
            return
        is_turn = isinstance(job, TurnJob)
        with crash.around(crash.Step.START_TURN if is_turn else crash.Step.START_CHECK):
            process = self.processes[job.key] = Process(job)
            process.life = self._turn(process) if is_turn else self._check(job)

    def read(self, key, offset):
        world, dice = self._world, self._world.dice
        if key not in self.processes or world.chance(0.15):
            return []
        journal = self.processes[key].journal
        batch = journal[offset:]
        if world.chance(0.2):
            batch = batch[: dice.randint(1, 3)]
        if journal and world.chance(0.15):  # repeats, in any order, anywhere after their first time
            place = dice.randint(0, len(batch))
            known = journal[: offset + place]
            batch[place:place] = dice.sample(known, min(len(known), 3))
        return batch

    def send(self, key, steer):
        self._steers.setdefault(key, {})[steer.delivery] = steer.text

    def stop(self, key, halt):
        self._halts.setdefault(key, halt.reason)

    def advance(self, process):
        fence = getattr(process.job, "fence", None)
        if fence and process.launched and self._world.chance(0.1):
            stale = replace(fence, epoch=fence.epoch - 1)
            facts = [seen.Reported(_FORGED), seen.Used(Usage(10**6)), seen.Captured(None)]
            self._record(process, stale, self._world.dice.choice(facts))
        fact = next(process.life)
        self._record(process, fence, fact)
        if isinstance(fact, seen.Captured | seen.Checked):
            process.life = None

    def _record(self, process, fence, fact):
        offset = len(process.journal) + 1
        process.journal.append(seen.Observation(offset, self._world.time, fence, fact))

    def _check(self, job):
        world = self._world
        yield seen.Started(job.worktree)
        status = Status.FAILED
        if job.key in self._halts or (world.goal.rehearsed and world.chance(0.1)):
            status = Status.INCONCLUSIVE
        elif agents.passes(world.repository.files(job.commit)):
            status = Status.PASSED
            self.passed |= {(world.repository.tree(job.commit), c) for c in job.commands}
        runs = [CommandRun(command, status, status) for command in job.commands]
        yield seen.Checked(CheckRun(runs, stopped=job.key in self._halts))

    def _turn(self, process):
        world, job = self._world, process.job
        if (stop := self._halts.get(job.key)) or world.chance(0.03):
            yield seen.Delivered(job.fence.delivery, DeliveryState.DEFERRED, "not launched")
            failure = Failure(Cause.UNKNOWN, Stage.SETUP, "setup failed")
            stopped = Exit(ExitKind.REQUESTED_STOP, stop=stop)
            yield seen.Exited(stopped) if stop else seen.Failed(failure)
            yield seen.Captured(None)
        process.launched, failed, lost = True, False, False
        yield seen.Started(job.worktree)
        for fact in self._conversation(process):
            failed |= isinstance(fact, seen.Failed)
            yield fact
            if (stop := self._halts.get(job.key)) or (lost := world.chance(0.02)):
                break
        ended = classify_exit(0, stop, reported=bool(process.result), failed=failed)
        yield seen.Exited(Exit(ExitKind.UNKNOWN) if lost else ended)
        yield self._capture(process)

    def _conversation(self, process):
        world, job, dice = self._world, process.job, self._world.dice
        yield seen.Opened(job.fence.session)
        process.heard[job.fence.delivery] = job.brief
        receipt = seen.Delivered(job.fence.delivery, DeliveryState.ACCEPTED)
        yield seen.Child("child", seen.ChildState.RUNNING) if world.chance(0.2) else receipt
        for delivery, text in list(self._steers.get(job.key, {}).items()):
            if world.chance(0.3):
                yield seen.Delivered(delivery, DeliveryState.REJECTED, "refused")
            else:
                process.heard[delivery] = text
                yield seen.Delivered(delivery, DeliveryState.ACCEPTED)
        process.usage = Usage(dice.randint(1, 99), 1)
        yield seen.Used(process.usage)
        if world.chance(0.1):
            cause = dice.choice(list(Cause))
            yield seen.Failed(Failure(cause, Stage.TURN, cause, cause is not Cause.SESSION))
        elif world.chance(0.05):
            yield seen.Reported(None, "it is not JSON")
        else:
            process.result = ANSWERS[job.role](world, job)
            yield seen.Reported(process.result)
            if world.chance(0.2):
                finished = seen.Child("child", seen.ChildState.FINISHED)
                yield dice.choice([receipt, finished, seen.Reported(_FORGED)])

    def _capture(self, process):
        repository, job = self._world.repository, process.job
        if job.role is not Role.WORKER:
            return seen.Captured(None)
        base, start = job.launch.base, job.launch.work or job.launch.base
        files = repository.files(start)
        tree = repository.write(agents.edit(self._world, job, files) if process.heard else files)
        changed, empty = tree != repository.tree(start), tree == repository.tree(base)
        return seen.Captured(repository.snapshot(tree, base, "Work"), tree, changed, empty)
