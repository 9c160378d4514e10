"""A goal with one pull request, which it follows. Its audit judges the standing goal's too."""

from collections import Counter

from soak.sides.hosted import ACTS, Hosted


class Followed(Hosted):
    goal = "f"

    def options(self):
        return "Be followed", "--follow"

    def acts(self, number):
        yield from ACTS[:2]
        while self.share < 1:
            yield self.dice.choice(ACTS)


def _hosted(night):
    return [side for side in night.sides.values() if isinstance(side, Hosted)]


def remark_tasks(night):
    for side in _hosted(night):
        for words in (*side.remarks, *side.ignored):
            if len(tasks := side.tasks_for(words)) != (words in side.remarks):
                yield f"{words} of {side.goal} became the tasks {sorted(tasks)}"


def check_tasks(night):
    """A check is moot if its commit is replaced first, by a merge of the base."""
    for side in _hosted(night):
        for name, (commit, branch) in side.checks.items():
            later = ("rev-list", "--first-parent", "--parents", f"{commit}..{branch}")
            is_moot = len(side.git(*later, cwd=side.bare).rpartition("\n")[2].split()) > 2
            if len(tasks := side.tasks_for(name)) > 1 or not (tasks or is_moot):
                yield f"{name} of {side.goal} became the tasks {sorted(tasks)}"


def replies(night):
    for side in _hosted(night):
        said = {number: side.forge.comments(number) for number, _ in side.remarks.values()}
        for words, (number, link) in side.remarks.items():
            if (times := sum(link in comment for comment in said[number])) != 1:
                yield f"{words} of {side.goal} got {times} replies"


def opened_twice(night):
    """A branch is named for its goal, or for its goal and task."""
    for side in _hosted(night):
        branches = (pull["head"]["label"] for pull in side.forge.pulls())
        for work, times in Counter("-".join(name.split("-")[:2]) for name in branches).items():
            if times > 1:
                yield f"{work} got {times} pull requests"


def unchecked_push(night):
    passed = set(night.stage.lines("passed.log"))
    for side in _hosted(night):
        log = ("log", "--walk-reflogs", "--format=%H %T", "--branches=midwatch/*")
        for commit, tree in map(str.split, side.git(*log, cwd=side.bare).splitlines()):
            if tree not in passed and commit not in side.theirs:
                yield f"{commit} was pushed for {side.goal}, and its files passed no check"


def note_repeated(night):
    """Every turn of the goal says that it has learned the same thing."""
    heard = [int(times) for _, times in night.sides["f"].logged("heard")]
    if max(heard, default=0) != 1:
        yield f"the note was in a brief at most {max(heard, default=0)} times"


PARTS = (remark_tasks, check_tasks, replies, opened_twice, unchecked_push, note_repeated)
