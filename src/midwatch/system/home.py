"""Where Midwatch keeps its state."""

import os
from dataclasses import dataclass
from pathlib import Path

from midwatch.errors import InputError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> "Home":
        if chosen := os.environ.get("MIDWATCH_HOME"):
            try:
                return cls(Path(chosen).expanduser().resolve())
            except RuntimeError:
                raise InputError(
                    f"MIDWATCH_HOME is {chosen!r}, which names an unknown user or a loop of links. "
                    "Set it to a folder's full path."
                ) from None
        import platformdirs

        return cls(platformdirs.user_state_path("midwatch").resolve())

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self.store.exists():
                self.path.chmod(0o700)
        except OSError as error:
            raise InputError(
                f"Cannot create the state folder {self.path}: {error.strerror}. "
                "Set MIDWATCH_HOME to a folder that you can write to."
            ) from None

    @property
    def store(self) -> Path:
        return self.path / "store.db"

    def goal(self, goal: str) -> Path:
        return self.path / f"goals/{goal}"

    def bell(self, goal: str) -> Path:
        return self.path / f"goals/{goal}/bell"

    def controller_lock(self, goal: str) -> Path:
        return self.goal(goal) / "controller.lock"

    def worktrees(self, goal: str) -> Path:
        return self.goal(goal) / "worktrees"

    def job(self, key: str) -> Path:
        """A job's key is its goal's id, a slash and a name of its own."""
        goal, _, name = key.partition("/")
        return self.path / f"goals/{goal}/jobs/{name}"
