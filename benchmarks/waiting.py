"""A controller that waits for an answer: what it costs, and how soon it acts."""

import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from product import MIDWATCH, configure, query, run_command
from scratch import Scratch, until
from table import Row

ROUNDS, SECONDS = 5, 10
# The first task sleeps for an hour, which keeps the controller there. Each other task asks once.
_AGENT = """case $MIDWATCH_TURN in
*/t1/*) echo '{"outcome": "wait", "summary": "Later", "wait_seconds": 3600}';;
*/1) echo '{"outcome": "question", "summary": "Unsure", "question": {"text": "Which?"}}';;
*) echo "$MIDWATCH_TURN" > work.txt; echo '{"outcome": "done", "summary": "Done"}';;
esac > "$MIDWATCH_RESULT"
"""


def rows(base: Path, full: bool) -> Iterator[Row]:
    configure(scratch := Scratch(base), ["/bin/sh", "-c", _AGENT])
    asked = "SELECT id FROM questions WHERE state = 'open' AND task != 'g/t1'"
    with scratch.started(*run_command(scratch, ROUNDS + 1)) as process:
        until((scratch.state / "goals/g/jobs").exists, "the store")
        until(lambda: len(query(scratch, asked)) == ROUNDS, "the questions")
        time.sleep(1)
        controller = psutil.Process(process.pid)
        before = sum(controller.cpu_times()[:4])
        time.sleep(SECONDS)
        share = (sum(controller.cpu_times()[:4]) - before) / SECONDS
        yield Row("Waiting controller, of a core", "%", [share], under=0.5)
        yield Row("Waiting controller, RSS", "MB", [controller.memory_info().rss], under=35)
        answers = [_reaction(scratch, "answer", id, "This") for id in query(scratch, asked)]
        yield Row("From `answer` to the next turn", "ms", answers, under=50)
        done = query(scratch, "SELECT id FROM tasks WHERE state = 'done'")  # a message reopens one
        tellings = [_reaction(scratch, "tell", id, "Look again") for id in done]
        scratch.expect_landed(2 * ROUNDS)
        yield Row("From `tell` to the next turn", "ms", tellings, under=50)


def _reaction(scratch: Scratch, *command: str) -> float:
    """From the first event of the command's transaction to the controller storing a turn."""
    [last] = query(scratch, "SELECT max(id) FROM events")
    scratch.run(MIDWATCH, *command)
    since = f"SELECT at FROM events WHERE id > {last}"
    until(lambda: query(scratch, f"{since} AND kind = 'turn'"), f"a turn after {command[0]}")
    until(lambda: not query(scratch, "SELECT id FROM turns WHERE phase != 'settled'"), "its end")
    return min(query(scratch, f"{since} AND kind = 'turn'")) - min(query(scratch, since))
