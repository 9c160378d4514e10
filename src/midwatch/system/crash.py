"""Named crash points, on each side of every commit, spawn and ref update.

MIDWATCH_CRASH_AT=after:settle makes the process that passes that point kill itself, and
`after:settle:2` the second time it does. The tests do this for every step below.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto


class Step(StrEnum):
    # Commits of the store.
    CREATE_GOAL = auto()
    OPERATE = auto()
    REHEARSE = auto()
    STORE_TURN = auto()
    STORE_CHECK = auto()
    INGEST = auto()
    BUILD = auto()
    INTEND = auto()
    SETTLE = auto()
    WAKE = auto()
    WAKE_LEADER = auto()
    VET = auto()
    CHOOSE = auto()
    SPLIT = auto()
    LIMIT = auto()
    STALL = auto()
    ATTACH = auto()
    REQUEST_STOP = auto()
    FOLLOW_BRANCH = auto()
    OBSTACLE = auto()
    CLOSE_GOAL = auto()
    QUEUE_LIMIT = auto()
    RECORD_SENDING = auto()
    CLOSE_NOTIFICATION = auto()
    # Spawns.
    START_SENDER = auto()
    START_FORKSERVER = auto()
    START_TURN = auto()
    START_CHECK = auto()
    # Ref updates.
    CREATE_BRANCH = auto()
    MOVE_BRANCH = auto()
    # Of `drop`.
    INTEND_DROP = auto()
    DROP = auto()
    RECORD_DROP = auto()
    # Of `merge` and `pr`.
    APPROVE = auto()
    CHECK_MERGE = auto()
    MERGE = auto()
    RECORD_MERGE = auto()
    PUSH = auto()
    PULL_REQUEST = auto()
    RECORD_PULL_REQUEST = auto()
    # Of a goal that moves a number.
    ADD_EXPERIMENT = auto()
    RECORD_BEST = auto()
    # Of following a pull request.
    TAKE_FEEDBACK = auto()
    REPLY = auto()
    RECORD_REPLY = auto()
    ASK_ABOUT_PULL = auto()
    RECORD_PUSH = auto()
    END_PULL = auto()
    CARRY = auto()
    RESTART = auto()
    # Of a standing goal.
    START_COMMAND = auto()
    ROUND = auto()
    TRIM = auto()
    # With a fleet. The last is the node's.
    SEND_CODE = auto()
    START_WORKFLOW = auto()
    COLLECT = auto()
    HAND_BACK = auto()
    # In the keeper.
    SPAWN_AGENT = auto()
    SPAWN_CHECK = auto()
    CAPTURE = auto()


_passed: list[str] = []


@contextmanager
def around(step: Step) -> Iterator[None]:
    _point(f"before:{step}")
    yield
    _point(f"after:{step}")


def _point(name: str) -> None:
    chosen = os.environ.get("MIDWATCH_CRASH_AT")
    if chosen and f"{chosen}:".startswith(f"{name}:"):
        _passed.append(name)
        if chosen in (name, f"{name}:{len(_passed)}"):
            os.write(2, f"crash point {name}\n".encode())
            os.kill(os.getpid(), 9)
