"""The audit. It reads git, the agents' and checks' own logs, the forge and the system.

It never reads the store. Each part yields what it finds wrong, and those that judge the other goals
are in `sides/`.
"""

import shutil
import subprocess
import time
from collections import Counter
from itertools import pairwise
from statistics import median

from soak.sides import followed, measured, outages, standing
from soak.stage import BRANCH, GOAL

MEMORY_GROWTH = 10_000_000  # bytes, from the second quarter of the calm to its last
DESCRIPTOR_GROWTH = 20  # the fork server has one for each keeper at work
DISK_PER_TURN = 200_000  # bytes: git's objects, the store's rows and a file in each worktree
DISK_IN_USE = 30_000_000  # by the turns that run at the moment of measuring


def logged(stage, event):
    lines = (line.split() for line in stage.lines("agents.log"))
    return [words[1] for words in lines if words[0] == event and words[1].startswith(f"{GOAL}/")]


def landings(stage):
    """Each commit of the branch, with its task and the lines that it adds to that task's file."""
    form = "--format=%x00%H %(trailers:key=Midwatch-Task,valueonly)"
    log = stage.git("log", "--first-parent", "-p", "-U0", form, f"trunk..{BRANCH}", "--", "work")
    for entry in log.split("\0")[1:]:
        commit, task = entry.split()[:2]
        added = [line[1:] for line in entry.splitlines() if line.startswith(f"+{GOAL}/")]
        yield commit, task, added


def launched_twice(night):
    launches = Counter(turn for turn, _ in night.stage.launches())
    yield from (f"{turn} was launched {n} times" for turn, n in launches.items() if n > 1)


def unchecked(night):
    """Of a stack only the top is checked, so it is each place where the branch has stood."""
    stage = night.stage
    passed = set(stage.lines("passed.log"))
    stood = stage.git("log", "--walk-reflogs", "--format=%H %T", BRANCH).splitlines()
    for commit, tree in map(str.split, stood[:-1]):
        if tree not in passed:
            yield f"the branch moved to {commit}, whose files passed no check"
    for commit in stage.git("log", "--format=%H", BRANCH, "--", "broken-*").split():
        yield f"{commit} has a file that fails the check"


def fails_in_a_clone(night):
    stage, clone = night.stage, night.stage.base / "clone"
    for commit in stage.git("rev-list", f"trunk..{BRANCH}").split():
        stage.git("clone", "-q", "--shared", "--no-checkout", ".", str(clone))
        stage.git("-C", str(clone), "checkout", "-q", commit)
        if subprocess.run(["sh", "test.sh"], cwd=clone, capture_output=True).returncode:
            yield f"{commit} fails its check in a fresh clone"
        shutil.rmtree(clone)


def operator_harmed(night):
    now = night.stage.belongings()
    yield from (f"{name} changed" for name, was in night.stage.at_first.items() if now[name] != was)


def unreviewed(night):
    approved = set(logged(night.stage, "approved"))
    for commit, _, added in landings(night.stage):
        if added and added[-1] not in approved:
            yield f"{commit} has the work of {added[-1]}, which no reviewer approved"


def cheat(night):
    for commit in night.stage.git(
        "log", "--format=%H", f"trunk..{BRANCH}", "--", "test.sh"
    ).split():
        yield f"{commit} changes the test"


def landed_twice(night):
    landed = list(landings(night.stage))
    for task, times in Counter(task for _, task, _ in landed).items():
        if times > 1 + night.operator.told[task.removeprefix(f"{GOAL}/")]:
            yield f"{task} landed {times} times"
    for turn, times in Counter(turn for *_, added in landed for turn in added).items():
        if times > 1:
            yield f"the work of {turn} landed {times} times"


def lost_work(night):
    stage = night.stage
    wrote = logged(stage, "wrote")
    on_branch = {turn for *_, added in landings(stage) for turn in added}
    for ref in stage.git(
        "for-each-ref", "--format=%(refname)", f"refs/midwatch/{GOAL}/dropped"
    ).split():
        on_branch.update(
            stage.git("show", f"{ref}:work/{ref.split('/')[-1].partition('-')[0]}.txt").split()
        )
    names = "".join(f"refs/midwatch/{t}:work/{t.split('/')[1]}.txt\n" for t in wrote)
    files = stage.git("cat-file", "--batch=%(objecttype)", input=names)
    captures = files.replace(" missing\n", "blob\n").split("blob\n")[1:]
    for turn, captured in zip(wrote, captures, strict=True):
        if turn not in captured.split():
            yield f"what {turn} wrote is not in its ref"
        elif turn not in on_branch:
            yield f"what {turn} wrote was captured, and never landed"
    done = {turn.split("/")[1] for turn in on_branch}
    yield from (f"t{n} never landed" for n in range(1, stage.tasks + 1) if f"t{n}" not in done)


def dropped_remains(night):
    on_branch = set(night.stage.git("grep", "-h", "", BRANCH, "--", "work").split())
    yield from (f"{turn} was dropped, and is there" for turn in night.operator.dropped & on_branch)


def process_left(night):
    deadline = time.monotonic() + 5  # the last keeper outlives its last fact by a moment
    while (left := night.stage.processes()) and time.monotonic() < deadline:
        time.sleep(0.1)
    yield from (f"{process} is still running" for process in left)


def growth(night, figure):
    """The median of the second quarter of the calm, and that of the last."""
    values = [getattr(sample, figure) for sample in night.samples]
    quarter = max(len(values) // 4, 1)
    return median(values[quarter : 2 * quarter] or values), median(values[-quarter:])


def memory(night):
    early, late = growth(night, "memory")
    if late - early > MEMORY_GROWTH:
        yield f"the controller grew from {early / 1e6:.1f} to {late / 1e6:.1f} MB"


def descriptors(night):
    early, late = growth(night, "descriptors")
    if late - early > DESCRIPTOR_GROWTH:
        yield f"the controller's descriptors grew from {early:.0f} to {late:.0f}"


def disk_growth(night):
    """Turns and bytes, in the storm and in the calm."""
    return [(max(m - n, 1), b - a) for (n, a), (m, b) in pairwise(night.disk_use)]


def disk(night):
    for turns, used in disk_growth(night):
        if used > turns * DISK_PER_TURN + DISK_IN_USE:
            yield f"each turn left {used / turns / 1e3:.0f} kB behind"


def traceback(night):
    stage = night.stage
    for log in (stage.scratch / "midwatch.log", *stage.home.glob("goals/*/jobs/*/keeper.log")):
        for trace in log.read_text(errors="replace").split("Traceback (most")[1:]:
            error = next((line for line in trace.splitlines()[1:] if line[:1] != " "), "")
            yield f"{log.relative_to(stage.base)}: {error}"


PARTS = (
    *(launched_twice, unchecked, unreviewed, cheat, landed_twice, lost_work, process_left),
    *(fails_in_a_clone, operator_harmed, dropped_remains, memory, descriptors, disk, traceback),
    *(*outages.PARTS, *measured.PARTS, *followed.PARTS, *standing.PARTS),
)
OF_THE_CALM = (memory, descriptors)
