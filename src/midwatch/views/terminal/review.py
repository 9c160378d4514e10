"""What `review` says: about one item, at its end, and as a list where there is no terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from midwatch.core.states import GoalState
from midwatch.core.text import count, one_line
from midwatch.operations.reading.diff import Diff
from midwatch.operations.reading.review import Action, Agenda, Item, Kind
from midwatch.operations.reading.status import GoalStatus, QuestionStatus
from midwatch.views import evidence, words
from midwatch.views.evidence import Fact
from midwatch.views.terminal import held, parts, patch
from midwatch.views.terminal.answering import DIGITS
from midwatch.views.terminal.page import BLANK, Line, Span, line, section

DONE = {
    Action.KEEP: "kept",
    Action.APPROVE: "approved",
    Action.ANSWER: "answered",
    Action.RETRY: "retried",
    Action.SEND_BACK: "sent back",
    Action.DROP: "dropped",
    Action.CANCEL: "cancelled",
}
_LABEL = 11
_ROOM_FOR_LABELS = 60  # columns


def title(item: Item) -> str:
    if item.note:
        return f"{item.note.agent} learned something"
    return one_line(item.task.title if item.task else "A question", 200)


def badge(item: Item) -> Span:
    return item.kind, "yellow" if item.kind is Kind.FLAGGED else parts.style_of(item.kind)


def verb(action: Action) -> str:
    return action.replace("_", " ")


def describe(item: Item, diff: Diff | None, width: int) -> Iterator[Line]:
    """What asks for the decision comes first, then the evidence, then the newest change."""
    if question := item.question:
        yield from held.in_full(question.held) if question.held else _question(question)
    if item.task or item.note:
        yield BLANK
        yield from _facts(_about(item), width)
    for change in reversed(diff.changes) if diff else ():
        alone = Diff(item.id, [change], "")
        several = len(change.files) > 1
        files = [*patch.describe(alone, stat=True), BLANK] if several else [patch.heading(change)]
        yield from (BLANK, *files, *patch.styled(change.patch))
    if diff and diff.note and item.task and item.task.commits:
        yield from (BLANK, line((diff.note, "yellow")))


def _about(item: Item) -> list[Fact]:
    """A question says where its task stands, and the change is shown beside these."""
    if note := item.note:
        keeping = "commits it to AGENTS.md or CLAUDE.md, on the goal's branch"
        return [Fact("It says", note.text), Fact("Turn", note.turn), Fact("Keeping", keeping)]
    facts = evidence.facts(item.task) if item.task else []
    return [fact for fact in facts if not (item.question and fact.label in ("Status", "Kept"))]


def _question(question: QuestionStatus) -> Iterator[Line]:
    yield from (BLANK, line(words.quoted(question.text), indent=2), BLANK)
    for number, choice in enumerate(question.choices):
        key = DIGITS[number] if number < len(DIGITS) else " "
        yield Line([one_line(choice, 400)], ["  ", (key, "bold cyan"), " "])
    yield from parts.recommendation(question, 2)


def _facts(facts: Iterable[Fact], width: int) -> Iterator[Line]:
    for fact in facts:
        text = words.quoted(fact.text), "yellow" if fact.wary else ""
        if width < _ROOM_FOR_LABELS:
            yield from (line((fact.label, "dim")), line(text, indent=2))
        else:
            yield Line([text], [(f"  {fact.label:<{_LABEL}}  ", "dim")])


def keys(offered: Sequence[tuple[str, str]], width: int) -> Iterator[Line]:
    """As many to a row as fit, and no key apart from its meaning."""
    row: list[Span] = []
    used = 0
    for key, meaning in offered:
        if row and used + len(key) + len(meaning) + 1 > width:
            yield line(*row[:-1])
            row, used = [], 0
        row += [(key, "bold cyan"), f" {meaning}", "  "]
        used += len(key) + len(meaning) + 3
    if row:
        yield line(*row[:-1])


def tally(now: Agenda, decisions: Iterable[Action]) -> Iterator[Line]:
    """`now` has what is still new."""
    goal, made = now.goal, Counter(decisions)
    said = [f"{made[action]:,} {done}" for action, done in DONE.items() if made[action]]
    said += [f"{len(now.items):,} left to review"] if now.items else []
    if said:
        yield line((f"Review of {goal.id}: ", "bold"), f"{', '.join(said)}.")
    else:
        yield line((f"Nothing new to review in {goal.id}.", "bold"))
        yield from _left_out(now)
    yield line(f"{words.tally(goal)}.")
    if goal.controller:
        yield line("It is running. Review again for what lands meanwhile.")
    elif goal.state.open:
        why = parts.labelled(goal, words.why_it_waits(goal))
        yield line((f"It is not finished{f': {why}' if why else ', and not running'}.", "yellow"))
    elif goal.merged and goal.merged_into:
        yield line(f"All of it is merged into {goal.merged_into}.")


def can_run(goal: GoalStatus) -> bool:
    held_up = goal.controller or goal.paused or goal.limit_reached
    return goal.state is GoalState.ACTIVE and not held_up


def can_hand_over(goal: GoalStatus) -> bool:
    return goal.head != goal.start and not goal.merged


def next_steps(now: Agenda, *, at_terminal: bool) -> list[Line]:
    goal = now.goal
    steps = []
    if now.dropping:
        steps.append((f"midwatch drop {' '.join(now.dropping)}", "finish the drop"))
    if now.items and at_terminal:
        steps.append((f"midwatch review {goal.id}", "go on from here"))
    if goal.awaits_approval:
        steps.append((f"midwatch start {goal.id}", "approve the plan"))
    if goal.state.open and goal.paused:
        steps.append((f"midwatch resume {goal.id}", "lift the pause"))
    if goal.state.open and not goal.controller:
        steps.append((parts.in_repository(goal, words.go_on_command(goal)), "do what is left"))
    if can_hand_over(goal):
        flags = not at_terminal and any(item.unapproved for item in now.items)
        approve, too = (" --approve", ", and approve its flags") if flags else ("", "")
        merge = parts.in_repository(goal, f"midwatch merge {goal.id}{approve}")
        steps.append((merge, f"take what has landed{too}"))
        steps.append((f"midwatch pr {goal.id}{approve}", "or open a pull request"))
    return section("Next", parts.commands(steps))


def listing(now: Agenda) -> Iterator[Line]:
    goal = now.goal
    amount = count(len(now.items), "item") if now.items else "nothing new"
    yield line((goal.id, "bold"), f": {amount} to review; {words.tally(goal)}.")
    yield from _left_out(now)
    for item in now.items:
        yield from (BLANK, Line([title(item)], [(item.id, "bold"), "  ", badge(item), "  "]))
        if question := item.question:
            text = "\n".join(question.held.reasons) if question.held else question.text
            asked = Fact("Asks", text, True), Fact("Choices", " | ".join(question.choices))
            yield from _facts(evidence.stated(asked), _ROOM_FOR_LABELS)
        yield from _facts(_about(item), _ROOM_FOR_LABELS)
        read = f"midwatch {'show' if item.question else 'diff'} {item.id}", "read it"
        steps = [(command, verb(action)) for action, command in item.actions.items() if command]
        yield from parts.commands(steps if item.note else [read, *steps])
    yield from next_steps(now, at_terminal=False)


def _left_out(now: Agenda) -> Iterator[Line]:
    if now.left_out:
        yield line(f"With --all it also shows the {count(now.left_out, 'task')} seen before.")
