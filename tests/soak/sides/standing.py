"""A standing goal that makes a pull request of each issue.

The forge lists only the newest five, so an issue may leave the list and come back.
"""

from soak.sides.hosted import ACTS, Hosted


class Standing(Hosted):
    goal = "s"

    def __init__(self, *args):
        super().__init__(*args)
        self.items, self._is_cancelled = [], False
        for task in range(1, self.size + 1):
            self.draw(f"s.t{task}")

    def options(self):
        issues = f"http://{self.relay.address}/api/v1/repos/{self.forge.path}/issues?type=issues"
        listing = f"curl -fsS -H \"Authorization: token $GITEA_TOKEN\" '{issues}'"
        return "--tasks-from", listing, "--every", "1s", "--pr-each", "--follow"

    def acts(self, number):
        return self.dice.choices(ACTS, k=self.dice.choice((0, 0, 1, 2)) if self.size > 2 else 0)

    def step(self):
        super().step()
        if len(self.items) < min(self.size, 1 + self.share * self.size) and self._may_file():
            self.items.append(title := f"Item-{len(self.items) + 1}")
            self.forge.call("POST", "issues", {"title": title})
        elif self.share == 1 and len(self.merged) >= self.size and not self._is_cancelled:
            is_over = not self.forge.call("GET", "issues?state=open")  # pull requests too
            self._is_cancelled = is_over and self.start("cancel", self.goal).wait() == 0

    def _merge(self, number):
        """Not before there is a second, which may then be stacked on the first."""
        return len(self._people) > 1 and super()._merge(number)

    def _may_file(self):
        """The second comes in a later round than the first."""
        return not self.items or self.logged("launched")

    def has_ended(self, code):
        return self._is_cancelled


def item_tasks(night):
    side = night.sides["s"]
    merged = side.git("ls-tree", "--name-only", "trunk:work", cwd=side.bare).split()
    for item in side.items:
        tasks = sorted(task for task in side.tasks_for(item) if task.startswith("s/"))
        if len(tasks) != 1:
            yield f"{item} became the tasks {tasks}"
        elif f"{tasks[0].replace('/', '.')}.txt" not in merged:
            yield f"the work of {tasks[0]}, for {item}, is not merged"


PARTS = (item_tasks,)
