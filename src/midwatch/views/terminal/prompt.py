"""The question that the live view's keys answer."""

from collections.abc import Iterator

from midwatch.core.records import Topic
from midwatch.core.text import one_line
from midwatch.operations.reading.status import QuestionStatus
from midwatch.views.terminal import held, parts
from midwatch.views.terminal.answering import DIGITS, Prompt
from midwatch.views.terminal.page import BLANK, Fit, Line, Span, line

_TEXT = 400
_DIFF_ROWS = 4
_TYPED = 200  # the end of a longer line is shown


def describe(prompt: Prompt, *, short: bool) -> Iterator[Line]:
    """`short` leaves the goal out of the id, where there is only one."""
    if question := prompt.current:
        id = parts.label(question.id) if short else question.id
        yield BLANK
        yield from _question(question, id)
        yield from _choices(question, prompt.picked, len(id) + 4)
        yield from _keys(prompt, question)
    if prompt.error:
        yield line((prompt.error, "red"), indent=2)


def _question(question: QuestionStatus, id: str) -> Iterator[Line]:
    if question.held:
        yield from held.in_short(question.id, question.held, id, _DIFF_ROWS)
        return
    text = one_line(question.text, _TEXT)
    yield Line([parts.asker(question), text], ["  ", (id, "yellow"), "  "])
    if text.endswith("…"):
        yield line((f"midwatch show {question.id}", "cyan"), indent=len(id) + 4)


def _choices(question: QuestionStatus, picked: str | None, indent: int) -> Iterator[Line]:
    for digit, choice in zip(DIGITS, question.choices, strict=False):
        lead: list[Span] = [" " * indent, (digit, "bold cyan"), " "]
        yield Line([(one_line(choice, 200), "reverse" if choice == picked else "")], lead, Fit.CUT)
    if others := question.choices[len(DIGITS) :]:
        yield Line([one_line(" | ".join(others), 300)], [" " * indent, ("or type: ", "dim")])
    yield from parts.recommendation(question, indent)


def _keys(prompt: Prompt, question: QuestionStatus) -> Iterator[Line]:
    is_held = question.topic is Topic.APPROVAL
    if prompt.typed is not None:
        lead = "  reject, because: " if is_held else "  answer: "
        yield Line([prompt.typed[-_TYPED:], "█"], [(lead, "bold")])
        closed = all(other.id != question.id for other in prompt.questions)
        hint = "This question has closed. Esc leaves it." if closed else "Enter sends, Esc leaves"
        yield line((hint, "dim"), indent=2)
    elif prompt.picked:
        yield line((f'Enter answers "{prompt.picked}"', "bold yellow"), ", Esc goes back", indent=2)
    else:
        number, every = min(len(question.choices), len(DIGITS)), prompt.questions
        keys = [f"1-{number} choose" if number > 1 else "1 choose"] if number else []
        keys.append("Enter reject with a reason" if is_held else "Enter type an answer")
        keys += (
            [f"Tab next ({every.index(question) + 1} of {len(every)})"] if len(every) > 1 else []
        )
        yield line((" · ".join(keys), "dim"), indent=2)
