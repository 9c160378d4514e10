"""Running the commands of `--tasks-from` and `--when`. Nothing here touches the store."""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from midwatch.core import durations
from midwatch.core.records import Goal
from midwatch.core.secrets import MASK, Masker
from midwatch.core.settings import Reading
from midwatch.core.text import clip
from midwatch.errors import InputError, describe
from midwatch.operations.starting import importing
from midwatch.system import files, shell
from midwatch.system.shell import Cut
from midwatch.tasklists.items import TaskList

_MOST_OUTPUT = 10_000_000
_NOT_RUNNABLE = 126  # from here up, an exit code is the shell's: a missing or killed program
_LIST = "The output of --tasks-from"


class Output(NamedTuple):
    """What a round has found, with credentials masked."""

    digest: str = ""  # empty if `--when` said no
    listed: TaskList | None = None  # None also if the digest is the last round's
    text: str = ""  # of `--when`


def output(goal: Goal, masker: Masker, mark: str, is_unwanted: Callable[[], bool] = bool) -> Output:
    """Raises an InputError if the command fails, or prints what is no task list."""
    try:
        if (data := _printed(goal, masker, mark, is_unwanted)) is None:
            return Output()
        if (digest := hashlib.sha256(data).hexdigest()) == goal.round_output:
            return Output(digest)
        if goal.flags.when:
            return Output(digest, text=masker.text(files.decode(data)))
        return Output(digest, masker.record(_listed(data, goal.flags.read_as, masker)))
    except InputError as error:
        raise InputError(masker.text(str(error))) from None


def read_list(goal: Goal, masker: Masker) -> TaskList:
    """Outside a round, for a goal that may not be stored yet."""
    return output(goal, masker, f"run {os.getpid()}").listed or TaskList("", [])


def _printed(
    goal: Goal, masker: Masker, mark: str, is_unwanted: Callable[[], bool]
) -> bytes | None:
    flags, seconds = goal.flags, goal.settings.limits.check_time
    name = f"The command of {'--when' if flags.when else '--tasks-from'}"
    try:
        ran = shell.run(
            flags.when or flags.tasks_from or "",
            Path(goal.checkout),
            mark,
            seconds=seconds,
            most_bytes=_MOST_OUTPUT,
            is_unwanted=is_unwanted,
        )
    except OSError as error:
        raise InputError(f"{name} could not start. {describe(error)}") from None
    if ran.cut is Cut.OUTPUT:
        raise InputError(f"{name} printed over {_MOST_OUTPUT / 1e6:g} MB. Make it print less.")
    if ran.cut:
        raise InputError(
            f"{name} was stopped after {durations.show(seconds)}. Make it quicker, or raise "
            "`limits.check_time`."
        )
    if ran.code == 0:
        return ran.output
    if flags.when and 0 < ran.code < _NOT_RUNNABLE:
        return None
    how = f"exited {ran.code}" if ran.code > 0 else f"was ended by signal {-ran.code}"
    said = clip(masker.text(files.decode(ran.errors or ran.output)).strip(), 1_000)
    raise InputError(f"{name} {how}. Try it in {goal.checkout}.\n{said}".strip())


def _listed(data: bytes, asked: Reading | None, masker: Masker) -> TaskList:
    decoded = files.read_stream(io.BytesIO(data), _LIST, _MOST_OUTPUT)
    if not decoded.text.strip():
        return TaskList("", [])
    # Before a title is cut, since half a credential cannot be told. Brackets could be syntax.
    text = masker.text(decoded.text).replace(MASK, "MASKED")
    return importing.parsed(decoded._replace(text=text), _LIST, asked, None)
