"""The state that the steps of one goal's loop share."""

from dataclasses import dataclass, field

from midwatch.control.routines import Routines
from midwatch.core.jobs import Halt, Steer
from midwatch.core.records import Goal
from midwatch.core.secrets import Masker
from midwatch.executor import Executor
from midwatch.git.repository import Repository
from midwatch.store.store import Store
from midwatch.system.home import Home


@dataclass
class Controller:
    goal_id: str
    home: Home
    store: Store
    executor: Executor
    repository: Repository
    routines: Routines
    masker: Masker
    # The rest describes this run, not the goal, so none of it has to survive a crash.
    once: bool = False
    had_turn: bool = False
    winding_down: bool = False  # start nothing, and only see stopped jobs to their end
    rehearse_only: bool = False
    in_round: bool = False  # a standing goal's command is running
    awaits_list: bool = False  # no turn starts, since the tasks may be out of date
    kill: bool = False
    halts_sent: dict[str, Halt] = field(default_factory=dict)
    steers_sent: set[Steer] = field(default_factory=set)
    ticks: int = 0
    moved_in_tick: int = -9  # when this controller last moved the branch
    _goal: tuple[object, Goal] | None = None

    @property
    def goal(self) -> Goal:
        """Read again in every tick and every transaction, and after every write."""
        moment = self.ticks, self.store.transactions, self.store.writes
        if self._goal is None or self._goal[0] != moment:
            self._goal = moment, self.store.goals.get(self.goal_id)
        return self._goal[1]
