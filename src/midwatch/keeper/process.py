"""Running one process to its end: its pipes, its deadline and the requests to stop it."""

import os
import select
import signal
import subprocess
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from midwatch.core.jobs import Halt, Steer, Stop
from midwatch.keeper.order import MARKER, JobFolder
from midwatch.keeper.process_tree import ProcessTree
from midwatch.system import crash, processes
from midwatch.system.bell import Bell

_CHUNK = 1 << 16
_RECORD_EVERY = 2
_FASTEST_GROWTH = 4e9  # bytes a second. Memory is looked at before that could use it up
_HANDLED = (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)


class Termination(NamedTuple):
    """How a process ended."""

    code: int
    stop: Stop | None  # why it was told to, if it was


class Listener:
    """The other end of a process's pipes. By default it gives no input."""

    def started(self) -> None: ...

    def output(self, data: bytes, *, error: bool) -> None: ...

    def steer(self, steer: Steer) -> None: ...

    def poll(self) -> bool:
        """Called between reads. True once the process has nothing left to do but exit."""
        return False

    def is_over_limit(self) -> bool:
        return False

    def also_watch(self) -> list[int]:
        """Descriptors that `poll` reads."""
        return []

    def input(self) -> bytearray | None:
        """What waits to be written, to be consumed in place. None closes the input."""
        return None

    def interrupt(self) -> bool:
        """Ask the process to stop. False if that takes a signal."""
        return False


class ProcessRunner:
    """Runs a job's processes one at a time, and obeys the requests in the job's folder."""

    def __init__(self, folder: JobFolder, grace: float, memory: int | None) -> None:
        processes.list_in(folder.keeper, filter(None, [processes.identify(os.getpid())]))
        self.memory = memory or processes.machine_memory() // 2
        self.tree = ProcessTree(folder, grace)
        self._folder, self._grace = folder, grace
        self._halt: Halt | None = None
        self._steers: list[Steer] = []
        self._deliveries: set[str] = set()
        self._requests_read = 0
        self._bell = Bell(folder.bell)
        self._handlers = {number: signal.getsignal(number) for number in _HANDLED}
        signal.set_wakeup_fd(self._bell.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGHUP, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._request_halt(Halt(Stop.SHUTDOWN)))

    def close(self) -> None:
        signal.set_wakeup_fd(-1)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self._bell.close()
        del os.environ[MARKER]

    def halt(self) -> Halt | None:
        """Take in the requests that have arrived, and return the one to stop, if any."""
        self._bell.clear()
        for request in self._folder.read_requests(self._requests_read):
            self._requests_read += 1
            if isinstance(request, Halt):
                self._request_halt(request)
            elif request.delivery not in self._deliveries:
                self._deliveries.add(request.delivery)
                self._steers.append(request)
        with suppress(FileNotFoundError):
            if self._folder.leash.stat().st_mtime < time.time():  # its node is cut off, or dead
                self._request_halt(Halt(Stop.SHUTDOWN))
        return self._halt

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        listener: Listener,
        time_limit: float,
        step: crash.Step,
        *,
        monitored: bool = False,
    ) -> Termination:
        """Returns when the process and all that it started have ended. OSError: it never began.

        `monitored` says that the process only waits for the real one, as bubblewrap does.
        """
        with crash.around(step):
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        process.returncode = 0  # the process tree does the waiting
        pipes = _Pipes(process, listener)
        try:
            self.tree.add_child(process.pid)
            listener.started()
            stop = self._watch(process.pid, pipes, listener, time_limit, monitored)
        except OSError as error:  # the keeper's own trouble, such as a full disk
            raise RuntimeError(str(error)) from error
        finally:
            self.tree.end(hurry=lambda: bool((halt := self.halt()) and halt.kill))
        pipes.drain()
        code = self.tree.codes.pop(process.pid)
        if monitored and code and code - 128 in signal.valid_signals():
            code = 128 - code
        return Termination(-signal.SIGKILL if code is None else code, stop)

    def run_in_terminal(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> Termination:
        """The operator is at the keyboard, so there is no deadline and Ctrl-C is the program's."""
        for number in (signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, lambda *_: None)
        signal.signal(signal.SIGHUP, lambda *_: self._request_halt(Halt(Stop.SHUTDOWN)))
        with _terminal_restored():
            process = subprocess.Popen(argv, cwd=cwd, env=env)
            process.returncode = 0
            self.tree.add_child(process.pid)
            while not (halt := self.halt()) and self.tree.reap():
                if self.tree.codes[process.pid] is not None:
                    break
                self.tree.record_descendants()
                select.select([self._bell], [], [], _RECORD_EVERY)
            for member in self.tree.members():
                member.send(signal.SIGHUP)  # an interactive shell ignores SIGTERM
            self.tree.end(hurry=lambda: bool((latest := self.halt()) and latest.kill))
        return Termination(self.tree.codes.pop(process.pid) or 0, halt.reason if halt else None)

    def _watch(
        self, pid: int, pipes: "_Pipes", listener: Listener, limit: float, monitored: bool
    ) -> Stop | None:
        """Until the process exits or has to be killed. Stopping goes interrupt, TERM, KILL."""
        now = time.monotonic()  # it stands still while the machine sleeps
        deadline, next_record = now + limit, now + min(_time_to_fill(self.memory), 0.5)
        stop: Stop | None = None
        signals = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
        next_signal = float("inf")
        finished = False
        halt = self.halt()
        while True:
            self.tree.reap()
            if self.tree.codes[pid] is not None:
                return stop
            while self._steers:
                listener.steer(self._steers.pop(0))
            now = time.monotonic()
            if listener.poll() and not finished:
                finished, deadline = True, min(deadline, now + self._grace)
            if stop is None and not finished and not halt and listener.is_over_limit():
                stop, next_signal = Stop.LIMIT, now
            if stop is None and (halt or now >= deadline):
                overdue = Stop.LINGERED if finished else Stop.DEADLINE
                stop, next_signal = halt.reason if halt else overdue, now
            if (halt and halt.kill) or (now >= next_signal and signals[0] is signal.SIGKILL):
                self.tree.end(hurry=lambda: True)
                return stop
            if now >= next_signal:
                next_signal = now + self._grace
                self._signal(signals.pop(0), pid, None if finished else listener, monitored)
            if now >= next_record:
                if (left := self.tree.memory_left(self.memory)) < 0:
                    self.tree.end(hurry=lambda: True)
                    return stop or Stop.MEMORY
                next_record = time.monotonic() + _time_to_fill(left)
                halt = self.halt()
                continue  # that has cleared the bell, which may have rung for something else
            wake = min(next_signal if stop else deadline, next_record, now + 1)
            if pipes.pump(self._bell, max(wake - now, 0)):
                halt = self.halt()

    def _signal(
        self, number: signal.Signals, pid: int, listener: Listener | None, monitored: bool
    ) -> None:
        """SIGINT is for the process's group. A monitor is spared: its end would end the job."""
        if number is signal.SIGINT and listener and listener.interrupt():
            return
        for process in self.tree.members():
            with suppress(ProcessLookupError, PermissionError):
                is_meant = number is not signal.SIGINT or os.getpgid(process.pid) == pid
                if is_meant and not (monitored and process.pid == pid):
                    process.send(number)

    def _request_halt(self, halt: Halt) -> None:
        first = self._halt or halt
        self._halt = Halt(first.reason, first.kill or halt.kill)


def _time_to_fill(memory: int) -> float:
    return min(max(memory / _FASTEST_GROWTH, 0.1), _RECORD_EVERY)


@contextmanager
def _terminal_restored() -> Iterator[None]:
    """A program that is stopped may leave the terminal raw, and to a group that is gone."""
    modes = termios.tcgetattr(0)
    try:
        yield
    finally:
        before = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        with suppress(OSError):
            os.tcsetpgrp(0, os.getpgrp())
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
        signal.signal(signal.SIGTTOU, before)


class _Pipes:
    def __init__(self, process: subprocess.Popen[bytes], listener: Listener) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._listener = listener
        self._input, self._errors = process.stdin, process.stderr
        self._outputs = [process.stdout, process.stderr]
        for pipe in (self._input, *self._outputs):
            os.set_blocking(pipe.fileno(), False)

    def pump(self, bell: Bell, timeout: float) -> bool:
        """Move one chunk on each pipe that is ready, and say whether the bell rang."""
        waiting = self._listener.input()
        if waiting is None:
            self._input.close()
        writers = [self._input] if waiting and not self._input.closed else []
        readers: list[Bell | IO[bytes] | int] = [bell, *self._outputs, *self._listener.also_watch()]
        readable, writable, _ = select.select(readers, writers, [], timeout)
        if writable and waiting:
            try:
                del waiting[: os.write(self._input.fileno(), waiting[:_CHUNK])]
            except BrokenPipeError:  # it need not read its input
                self._input.close()
        for pipe in list(self._outputs):
            if pipe in readable:
                self._read(pipe)
        return bell in readable

    def drain(self) -> None:
        self._input.close()
        for pipe in list(self._outputs):
            for _ in range(64):  # more than a pipe holds, but an end if a writer got away
                if not self._read(pipe):
                    break
            pipe.close()

    def _read(self, pipe: IO[bytes]) -> bool:
        try:
            data = os.read(pipe.fileno(), _CHUNK)
        except BlockingIOError:
            return False
        if data:
            self._listener.output(data, error=pipe is self._errors)
        else:
            self._outputs.remove(pipe)
            pipe.close()
        return bool(data)
