"""A goal whose model's service keeps failing. One attempt parks a task, which then is given up."""

from soak.sides.side import Side


class Outages(Side):
    goal = "o"
    config = Side.config.replace('["AGENT"]', '["AGENT", "served"]\nkind = "claude"')
    config = config.replace("agents.scripted", "agents.served").replace('"scripted"', '"served"')
    config += "attempts = 1\n"
    if_parked = "cancel"

    def __init__(self, *args):
        super().__init__(*args)
        self.tasks = [f"t{number}" for number in range(1, self.size + 1)]
        self._list = self.stage.base / "outages.md"
        self._list.write_text("".join(f"- [ ] Get through {task}\n" for task in self.tasks))
        for number, task in enumerate(self.tasks):
            outages = self.dice.choice((0, 0, 1, 1, 2, 3)) if number > 1 else 1
            self.stage.write_deeds(f"o.{task}.worker", ["outage"] * outages)

    def options(self):
        return "--tasks", self._list

    def has_ended(self, code):
        cancelled = self.done["parked questions"] >= self.size  # every task
        return code == 0 or (code == 1 and cancelled)


def outage_charged(night):
    side = night.sides["o"]
    landed = side.git("ls-tree", "--name-only", f"{side.head}:work").split()
    last = {turn.split("/")[1]: deed for turn, deed in side.logged("launched")}
    for task in side.tasks:
        if f"o.{task}.txt" not in landed:
            yield f"o/{task} never landed, and its last deed was {last.get(task)}"


PARTS = (outage_charged,)
