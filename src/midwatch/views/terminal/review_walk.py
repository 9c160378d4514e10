"""The screen of `review`: which item is shown, what each key does, and what was decided."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from midwatch.operations.reading.diff import Diff
from midwatch.operations.reading.review import Action, Item, Kind
from midwatch.operations.steering.deciding import Outcome
from midwatch.views import words
from midwatch.views.terminal import answering, pager, review
from midwatch.views.terminal.page import BLANK, Fit, Line, line

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_KEYS = {
    Action.KEEP: "k",
    Action.APPROVE: "a",
    Action.ANSWER: "a",
    Action.RETRY: "r",
    Action.SEND_BACK: "s",
    Action.DROP: "d",
    Action.CANCEL: "c",
}
_ASKS = {Action.SEND_BACK: "What should change? ", Action.ANSWER: "Your answer: "}
_ROWS = {"\x1b[A": -1, "\x1bOA": -1, "\x1b[B": 1, "\x1bOB": 1}
_PAGES = {" ": 1, "\x1b[6~": 1, "u": -1, "\x1b[5~": -1}
_TO_END = dict.fromkeys(["g", "\x1b[H", "\x1bOH", "\x1b[1~"], False)
_TO_END |= dict.fromkeys(["G", "\x1b[F", "\x1bOF", "\x1b[4~"], True)
_STEPS = {"n": 1, "\x1b[C": 1, "\x1bOC": 1, "b": -1, "\x1b[D": -1, "\x1bOD": -1}


class Wish(NamedTuple):
    action: Action
    text: str = ""


def _version(item: Item) -> tuple[str, Kind, int]:
    """A task that has been done again is to be decided again."""
    return item.id, item.kind, item.task.turns if item.task else 0


class Walk:
    def __init__(self, console: "Console", diff_of: Callable[[str], Diff]) -> None:
        self._console, self._diff_of = console, diff_of
        self.items: list[Item] = []
        self.decisions: dict[tuple[str, Kind, int], Action] = {}
        self.place, self.has_quit = 0, False
        self._gone: set[str] = set()  # answered, dropped or running since they were listed
        self._pager: pager.Pager | None = None
        self._refusal: Outcome | None = None
        self.said = ""  # about the last decision, until the next key
        self._draft: Wish | None = None  # while its text is typed

    @property
    def is_over(self) -> bool:
        return self.has_quit or self.place >= len(self.items)

    @property
    def item(self) -> Item:
        return self.items[self.place]

    def update(self, every: list[Item], *, seen_too: bool = False) -> None:
        """Items keep their places, and new ones come last."""
        fresh = {item.id: item for item in every}
        self._gone = {item.id for item in self.items} - set(fresh)
        self.items = [fresh.pop(item.id, item) for item in self.items]
        self.items += [item for item in fresh.values() if seen_too or not item.seen]
        self._pager = None

    def go_on_with(self, every: list[Item]) -> None:
        """After a run: from the first that is new."""
        self.items, self.place = [], 0
        self.said, self._refusal = "", None
        self.update(every)

    def move(self, step: int) -> None:
        if self.place + step >= 0:
            self.place += step
            self._pager, self._refusal, self.said = None, None, ""

    def settle(self, wish: Wish, outcome: Outcome) -> None:
        if outcome.applied:
            self.decisions[_version(self.item)] = wish.action
            self.move(1)
            while not self.is_over and self._decided():
                self.move(1)
            self.said = outcome.message
        else:
            self._refusal, self.said, self._pager = outcome, "", None
            self._draft = wish if wish.text and wish.action in self._actions() else None

    def press(self, keys: list[str]) -> Wish | None:
        """Keys that came together, as when pasted, can scroll and type but decide nothing."""
        self.said = ""
        if self._draft:
            return self._type(self._draft, keys)
        for key in keys:
            if key in _TO_END:
                self._window().jump(to_end=_TO_END[key])
            self._window().scroll(_ROWS.get(key, 0), _PAGES.get(key, 0))
        return self._choose(keys[0]) if len(keys) == 1 else None

    def _choose(self, key: str) -> Wish | None:
        if key == "q":
            self.has_quit = True
        elif key in _STEPS:
            self.move(_STEPS[key])
        elif choice := self._choices().get(key):
            return Wish(Action.ANSWER, choice)
        elif action := next((each for each in self._actions() if _KEYS[each] == key), None):
            if action not in _ASKS:
                return Wish(action)
            self._draft = Wish(action)
        return None

    def _type(self, draft: Wish, keys: list[str]) -> Wish | None:
        text, last = draft.text, keys[-1]
        for key in keys:
            text = answering.edited(text, " " if key in answering.ENTER else key)
        wish = draft._replace(text=text.strip())
        ended = last in (*answering.ENTER, answering.ESCAPE)
        self._draft = None if ended else draft._replace(text=text)
        return wish if last in answering.ENTER and wish.text else None

    def _decided(self) -> Action | None:
        return self.decisions.get(_version(self.item))

    def _actions(self) -> list[Action]:
        return [] if self.item.id in self._gone else list(self.item.actions)

    def _choices(self) -> dict[str, str]:
        question = self.item.question if Action.ANSWER in self._actions() else None
        return dict(zip(answering.DIGITS, question.choices if question else (), strict=False))

    def frame(self, busy: str = "") -> list["Text"]:
        """All the rows of the screen. `busy` takes the place of the keys."""
        from rich.text import Text

        console = self._console
        head = pager.rows(self._head(), console)
        foot = pager.rows([line((busy, "bold yellow"))] if busy else self._foot(), console)
        height = max(console.height - len(head) - len(foot) - 1, 1)
        body, passed = self._window().view(height)
        where = "" if passed is None else f" {passed}%  ↑↓ Space u scroll "
        rule = Text(f"──{where}".ljust(console.width, "─")[: console.width], "dim")
        return [*head, *body, *[Text()] * (height - len(body)), rule, *foot][-console.height :]

    def _window(self) -> pager.Pager:
        self._pager = self._pager or pager.Pager(self._body(), self._console)
        return self._pager

    def _head(self) -> Iterator[Line]:
        item, decided = self.item, self._decided()
        ids = dict.fromkeys([item.task.id if item.task else item.id, item.id])
        gone = "no longer open" if item.id in self._gone else ""
        state = review.DONE[decided] if decided else gone or ("seen" if item.seen else "")
        place = f" {self.place + 1} of {len(self.items)} ", "reverse"
        names = f"  {' '.join(map(words.short, ids))}  ", "bold"
        yield Line([place, names, review.badge(item), (f"  {state}", "bold cyan")], fit=Fit.CUT)
        yield Line([(review.title(item), "bold")], fit=Fit.CUT)

    def _body(self) -> Iterator[Line]:
        item, width = self.item, self._console.width
        if len(review.title(item)) > width:
            yield from (BLANK, line(review.title(item)))
        if refusal := self._refusal:
            yield from (BLANK, line((refusal.message, "bold red")))
            yield from (line((text, "dim"), indent=2) for text in refusal.output.splitlines())
        yield from review.describe(item, self._diff_of(item.task.id) if item.task else None, width)

    def _foot(self) -> Iterator[Line]:
        width = self._console.width
        if draft := self._draft:
            yield from review.keys([("Enter", "send"), ("Esc", "leave it")], width)
            yield line((_ASKS[draft.action], "bold"), draft.text[-2 * width :])
            return
        if self.said:
            yield line((self.said, "green"))
        choices = list(self._choices())
        offered = [("-".join(sorted({choices[0], choices[-1]})), "choose")] if choices else []
        for action in self._actions():
            approves = action is Action.KEEP and self.item.unapproved
            offered.append((_KEYS[action], "keep and approve" if approves else review.verb(action)))
        yield from review.keys([*offered, ("n", "skip"), ("b", "back"), ("q", "quit")], width)
