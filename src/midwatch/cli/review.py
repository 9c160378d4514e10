"""`review`: the night, item by item, and then the hand-over."""

import sys

import click

from midwatch.cli.keyboard import Keyboard, is_in_foreground, keyboard
from midwatch.cli.output import goal_argument, json_option, print_json
from midwatch.errors import MidwatchError
from midwatch.operations.context import Context, open_context
from midwatch.operations.reading.diff import Diff, diff
from midwatch.operations.reading.review import Action, Agenda, agenda
from midwatch.operations.steering import dropping
from midwatch.operations.steering.deciding import Outcome, decide
from midwatch.views.terminal import page
from midwatch.views.terminal import review as view
from midwatch.views.terminal.page import BLANK, line
from midwatch.views.terminal.review_walk import Walk, Wish

_KEY_WAIT = 0.1  # how soon a new size of the window is noticed
_BUSY = {Action.DROP: "Checking what remains…", Action.CANCEL: "Cancelling…"}


@click.command()
@goal_argument
@click.option("--all", "everything", is_flag=True, help="Also show what you have kept before.")
@json_option
@click.pass_context
def review(ctx: click.Context, goal: str | None, everything: bool, as_json: bool) -> None:
    """Go through the night's work: keep, drop, send back or approve.

    What needs you comes first, and it ends by offering `merge` or `pr`. Each decision is stored at
    once. Without a terminal, it lists the items with the commands that do the same.
    """
    from midwatch.cli import merging

    with open_context() as context:
        found = agenda(context, goal, everything=everything)
        if as_json:
            print_json(found)
        elif not (page.is_terminal(sys.stdout) and is_in_foreground()):
            page.print_lines(view.listing(found))
        elif key := _Session(context, found.goal.id).go_through(found):
            ctx.invoke(merging.merge if key == "m" else merging.pr, goal=found.goal.id)


class _Session:
    def __init__(self, context: Context, goal: str) -> None:
        context.refuse_inside_turn()
        self._context, self._goal = context, goal
        self._stream = page.Forgiving(sys.stdout)
        self._console = page.open_console(self._stream)
        self._walk = Walk(self._console, self._diff)

    def go_through(self, found: Agenda) -> str | None:
        """Gives the key of the hand-over, if one was chosen."""
        walk, wanted = self._walk, {item.id for item in found.items}
        if found.dropping:
            self._say(line("Finishing the drop that was cut short."))
            self._say(line(dropping.drop(self._context, found.dropping).message))
            found = self._agenda(everything=True)
        walk.update([item for item in found.items if item.id in wanted], seen_too=True)
        while True:
            try:
                self._take_decisions()
            finally:
                now = self._agenda()
                if walk.said:
                    self._say(line((walk.said, "green")))
                self._say(*view.tally(now, walk.decisions.values()))
            match "q" if walk.has_quit else self._offer(now):
                case "b":
                    walk.move(-1)
                case "r":
                    self._run()
                    walk.go_on_with(self._agenda(everything=True).items)
                case "q":
                    self._say(*view.next_steps(now, at_terminal=True))
                    return None
                case key:
                    return key

    def _take_decisions(self) -> None:
        walk = self._walk
        with keyboard(screen=self._stream) as keys:
            while not walk.is_over:
                self._draw(keys)
                if wish := walk.press(self._wait(keys)):
                    if walk.item.note:
                        self._draw(keys, "Checking…")
                    elif wish.action in _BUSY:
                        self._draw(keys, _BUSY[wish.action])
                    outcome = self._decide(wish)
                    walk.update(self._agenda(everything=True).items)
                    walk.settle(wish, outcome)
                    keys.discard()  # what was pressed meanwhile was not meant for the next item

    def _decide(self, wish: Wish) -> Outcome:
        try:
            return decide(self._context, self._walk.item, *wish)
        except MidwatchError as error:
            return Outcome(False, str(error))

    def _draw(self, keys: Keyboard, busy: str = "") -> None:
        with self._console.capture() as frame:
            for number, row in enumerate(self._walk.frame(busy), 1):
                self._console.out(f"\x1b[{number}H\x1b[2K", end="")
                self._console.print(row, end="", soft_wrap=True)
        if keys.take():
            self._stream.write(frame.get())

    def _wait(self, keys: Keyboard) -> list[str]:
        """No keys if the screen must be drawn again, as after Ctrl-Z."""
        before = self._console.size, keys.times_taken
        while not (pressed := keys.read(_KEY_WAIT)):
            if not keys.take() and not sys.stdin.isatty():  # closed, with SIGHUP ignored
                sys.exit(129)
            if (self._console.size, keys.times_taken) != before:
                break
        return pressed

    def _offer(self, now: Agenda) -> str:
        offered = {"r": "run it, then review what is new"} if view.can_run(now.goal) else {}
        if view.can_hand_over(now.goal):
            offered |= {"m": "merge", "p": "pull request"}
        if not offered:
            return "q"
        offered |= {"b": "back", "q": "quit"} if self._walk.items else {"q": "quit"}
        with keyboard() as keys:
            keys.take()
            self._say(BLANK, *view.keys(list(offered.items()), self._console.width))
            while (key := "".join(self._wait(keys))) not in offered:
                pass
        if key != "q":
            self._say(BLANK)
        return key

    def _run(self) -> None:
        from midwatch.cli import running
        from midwatch.operations.starting import start

        try:
            proposals = start.propose(self._context, start.Request(goal=self._goal))
            running.begin(self._context, proposals, as_json=False)
            code = running.see_through(
                self._context, [self._goal], once=False, wait=False, as_json=False, summary=False
            )
        except MidwatchError as error:
            self._say(line((str(error), "red")))
        else:
            if code > 128:
                sys.exit(code)
        self._say(BLANK)

    def _agenda(self, *, everything: bool = False) -> Agenda:
        return agenda(self._context, self._goal, everything=everything)

    def _diff(self, task: str) -> Diff:
        try:
            return diff(self._context, task)
        except MidwatchError as error:
            return Diff(task, [], str(error))

    def _say(self, *lines: page.Line) -> None:
        page.print_lines(lines, self._stream)


COMMANDS = [review]
