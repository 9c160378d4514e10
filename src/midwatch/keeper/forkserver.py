"""The fork server: a small process that forks keepers, because starting Python is slow.

It reads orders from its input, a socket. Each comes with the descriptor of its job's lock, so the
lock is held without a gap from the moment that the executor takes it.

A keeper whose job has ended cleanly offers to take another: a new fork would have to copy every
page that it touches. When the fork server goes, idle keepers go too, and busy ones carry on.
"""

import gc
import os
import resource
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import msgspec

from midwatch.errors import MidwatchError
from midwatch.keeper.keep import keep
from midwatch.keeper.order import JobFolder, Order, receive, send
from midwatch.keeper.watchdog import Watchdog
from midwatch.system.home import Home

_MOST_IDLE = 2
_MOST_BUSY = 64  # that may come back; select has no room for many descriptors
_GROWTH = 1.5  # of its peak memory, past which a keeper is not used again
_decode = msgspec.json.Decoder(Order).decode


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a keeper
    gc.freeze()  # so that the collector does not copy the shared pages into every keeper
    orders, idle, busy = (
        socket.socket(fileno=os.dup(0)),
        list[socket.socket](),
        list[socket.socket](),
    )
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while True:
        ready = select.select([orders, *idle, *busy], [], [])[0]
        for keeper in set(ready) - {orders}:
            (idle if keeper in idle else busy).remove(keeper)
            if _is_reusable(keeper) and len(idle) < _MOST_IDLE:
                idle.append(keeper)
            else:
                keeper.close()
        if orders in ready:
            if (received := receive(orders)) is None:
                return
            data, lock = received
            busy.append(idle.pop() if idle else _fork([orders, *busy], lock))
            with suppress(ConnectionError):  # the lock comes free, and the executor orders again
                send(busy[-1], data, lock)
            os.close(lock)
            if len(busy) > _MOST_BUSY:
                busy.pop(0).close()


def _is_reusable(keeper: socket.socket) -> bool:
    try:
        return bool(keeper.recv(1))
    except ConnectionError:
        return False


def _fork(sockets: list[socket.socket], lock: int) -> socket.socket:
    ours, theirs = socket.socketpair()
    limit = _GROWTH * _peak_memory()
    if os.fork() == 0:
        try:
            os.setsid()
            os.close(lock)
            for inherited in (ours, *sockets):
                inherited.close()
            watchdog = Watchdog()
            while (order := receive(theirs)) and _keep(*order, watchdog) and _peak_memory() < limit:
                theirs.send(b".")
        finally:
            os._exit(0)
    theirs.close()
    return ours


def _keep(data: bytes, lock: int, watchdog: Watchdog) -> bool:
    """Run one order, and say whether this process can take another."""
    try:
        order = _decode(data)
        folder = JobFolder(Home(Path(order.home)).job(order.job.key))
        with folder.errors.open("wb") as log:
            os.dup2(log.fileno(), 2)
        watchdog.watch(folder, order.job.grace)
        clean = keep(order)
        watchdog.release()
        os.close(lock)
        return clean
    except (MidwatchError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
    except BaseException:
        traceback.print_exc()
    return False


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    main()
