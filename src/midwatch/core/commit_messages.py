"""The commit message of a candidate."""

import re
from collections.abc import Mapping, Sequence

from midwatch.core.results import WorkerResult
from midwatch.core.text import first_line, one_line

TASK_TRAILER = "Midwatch-Task"
TURN_TRAILER = "Midwatch-Turn"
MEASURE_TRAILER = "Midwatch-Measure"
DROP_TRAILER = "Midwatch-Drop"
_FORGED = re.compile(r"^\s*midwatch-\w+\s*:.*$", re.IGNORECASE | re.MULTILINE)


def with_trailers(rewritten: str, original: str) -> str:
    """A message that hooks have had their hands on, still with exactly Midwatch's trailers."""
    if (
        _FORGED.findall(rewritten) == _FORGED.findall(original)
        and TASK_TRAILER in rewritten.strip().rpartition("\n\n")[2]
    ):
        return rewritten
    trailers = original.rpartition("\n\n")[2]
    return f"{_FORGED.sub('', rewritten).strip() or first_line(original)}\n\n{trailers}"


def with_values(message: str, values: Sequence[str]) -> str:
    """For a message that ends with its trailers."""
    return message.rstrip() + "".join(f"\n{MEASURE_TRAILER}: {each}" for each in values) + "\n"


def untrailed(message: str) -> str:
    return _FORGED.sub("", message).strip()


def commit_message(title: str, result: WorkerResult, task: str, turn: str) -> str:
    subject, _, body = _FORGED.sub("", result.commit_message).strip().partition("\n")
    body = body.strip() or _FORGED.sub("", result.summary).strip()
    body = "" if body == title and not subject else body
    trailers = f"{TASK_TRAILER}: {task}\n{TURN_TRAILER}: {turn}\n"
    return "\n\n".join(part for part in (one_line(subject or title), body, trailers) if part)


def revert_message(titles: Mapping[str, str], commits: Sequence[str]) -> str:
    """`titles` are those of the dropped tasks, by their ids."""
    subject = f'Revert "{one_line(next(iter(titles.values())), 200)}"'
    subject += f" and {len(titles) - 1} more" if len(titles) > 1 else ""
    reverted = "".join(f"This reverts commit {commit}.\n" for commit in commits)
    return f"{subject}\n\n{reverted}\n" + "".join(f"{DROP_TRAILER}: {id}\n" for id in titles)
