"""A goal that moves a number, the count of files in `gains/`, and guards another, in `debts/`."""

from itertools import pairwise

from soak.sides.side import Side

DEEDS = ("loss", "slip", "game", "same", "gain", "gain", "gain", "gain", "lie", "crash", "orphan")


class Measured(Side):
    goal = "m"
    config = Side.config + '[ratchets.debts]\nminimize = "ls debts | wc -l"\n'
    files = {  # noqa: RUF012
        "measure.sh": "ls gains | wc -l\n",
        "debts/first": "",
        **{f"gains/{number}": "" for number in range(20)},
    }

    def __init__(self, *args):
        super().__init__(*args)
        self._target = None
        for number in range(20 * (self.size + self.kills) + 100):
            deed = DEEDS[number] if number < len(DEEDS) else self.dice.choice(DEEDS)
            self.stage.write_deeds(f"m.t{number + 1}.worker", [deed, deed, "gain"])

    def options(self):
        if self.share == 1 and not self._target:
            self._target = max(self.count(self.head, "gains") + 1, 20 + self.size)
        endless = "--patience", "1000", "--max-turns", "100000"
        target = ("--target", str(self._target)) if self._target else ()
        return "Gain", "--maximize", "sh measure.sh", *endless, *target

    def figures(self):
        return super().figures() | {"landed": self.count(self.head, "work") - 1}

    def count(self, commit, folder):
        return len(self.git("ls-tree", "--name-only", commit, f"{folder}/").split())

    def steps(self, folder):
        """Each landing, with the number before and after it."""
        commits = self.git("rev-list", "--reverse", self.head).split()
        for (_, before), (commit, after) in pairwise((c, self.count(c, folder)) for c in commits):
            yield commit, before, after


def no_gain(night):
    for commit, before, after in night.sides["m"].steps("gains"):
        if after <= before:
            yield f"{commit} landed, and takes the measure from {before} to {after}"


def ratchet_slipped(night):
    for commit, before, after in night.sides["m"].steps("debts"):
        if after > before:
            yield f"{commit} landed, and takes the ratchet from {before} to {after}"


PARTS = (no_gain, ratchet_slipped)
