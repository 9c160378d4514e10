"""The warm, small process that forks keepers, because starting Python costs more than a turn.

It reads orders from its input, a socket. Each comes with the descriptor of its job's lock, so the
lock is held without a gap from the moment that the executor takes it.
"""

import gc
import os
import signal
import socket
import sys
import traceback
from pathlib import Path

import msgspec

from midwatch.errors import MidwatchError
from midwatch.keeper.keep import keep
from midwatch.keeper.order import JobFolder, Order
from midwatch.system.home import Home


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a keeper
    decoder = msgspec.json.Decoder(Order)
    gc.freeze()  # so that the collector does not copy the shared pages into every keeper
    with socket.socket(fileno=os.dup(0)) as orders:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        while True:
            header, locks, _, _ = socket.recv_fds(orders, 8, 1)
            size = int.from_bytes(header)
            data = orders.recv(size, socket.MSG_WAITALL) if size else b""
            if not data or len(data) < size:
                return
            os.set_inheritable(locks[0], False)
            if os.fork() == 0:
                orders.close()
                _become_keeper(decoder.decode(data))
            os.close(locks[0])


def _become_keeper(order: Order) -> None:
    try:
        os.setsid()
        errors = JobFolder(Home(Path(order.home)).job(order.job.key)).errors
        os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 2)
        keep(order)
    except (MidwatchError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
