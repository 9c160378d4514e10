"""Answering in the live view: which question has the keys, and what each key does."""

from collections.abc import Callable
from dataclasses import dataclass, field

from midwatch.core.records import Topic
from midwatch.core.text import plain
from midwatch.errors import MidwatchError
from midwatch.operations.reading.status import QuestionStatus

DIGITS = "123456789"
ENTER = ("\r", "\n", "\r\n")
ESCAPE = "\x1b"
_MOVES = dict.fromkeys(["\t", "\x1b[B", "\x1b[C", "\x1bOB", "\x1bOC"], 1)
_MOVES |= dict.fromkeys(["\x1b[Z", "\x1b[A", "\x1b[D", "\x1bOA", "\x1bOD"], -1)


@dataclass
class Prompt:
    questions: list[QuestionStatus] = field(default_factory=list)
    current: QuestionStatus | None = None
    picked: str | None = None  # a choice that waits for Enter
    typed: str | None = None  # None unless the line is open
    error: str = ""

    def offer(self, questions: list[QuestionStatus]) -> None:
        """An open line keeps a question that closes, or its keys would answer the next one."""
        self.questions = questions
        if self.typed is None and self.current not in questions:
            same = (q for q in questions if self.current and q.id == self.current.id)
            self._turn_to(next(same, questions[0] if questions else None))

    def press(self, keys: list[str], answer: Callable[[str, str], object]) -> None:
        """Keys that came together count only until one is stray, or the question changes."""
        question = self.current
        for key in keys:
            if question is None or self.current is not question:
                return
            self.error = ""
            if self.typed is not None:
                text = self._edit(question, self.typed, key)
            elif key in ENTER:
                text, self.typed = self.picked, None if self.picked else ""
            elif key in list(DIGITS[: len(question.choices)]):
                text = question.choices[DIGITS.index(key)]
                if _is_grave(question, text):
                    text, self.picked = None, text
            else:
                place = self.questions.index(question) + _MOVES.get(key, 0)
                self._turn_to(self.questions[place % len(self.questions)])
                return
            if text:
                self._send(question, text, answer)
                return

    def _edit(self, question: QuestionStatus, typed: str, key: str) -> str | None:
        """Gives the answer once there is one. Free text can only reject a held change."""
        if key in (*ENTER, ESCAPE):
            self.typed = None
            if key != ESCAPE and typed.strip():
                return f"reject: {typed}" if question.topic is Topic.APPROVAL else typed
            self.offer(self.questions)
        else:
            self.typed = edited(typed, key)
        return None

    def _send(
        self, question: QuestionStatus, text: str, answer: Callable[[str, str], object]
    ) -> None:
        self.picked = None
        try:
            answer(question.id, text)
        except MidwatchError as error:
            self.offer(self.questions)
            self.error = str(error)
        else:
            self.offer([other for other in self.questions if other.id != question.id])

    def _turn_to(self, question: QuestionStatus | None) -> None:
        self.current, self.picked = question, None


def edited(typed: str, key: str) -> str:
    """A line of text after one more key."""
    if key in ("\x7f", "\b"):
        return typed[:-1]
    if key == "\x15":  # Ctrl-U
        return ""
    if key == "\x17":  # Ctrl-W
        return "".join(typed.rstrip().rpartition(" ")[:2])
    return typed + plain(key.replace("\t", " ")) if len(key) == 1 else typed


def _is_grave(question: QuestionStatus, choice: str) -> bool:
    """One key must not decide on a held change, or throw a task or a turn away."""
    return question.topic is Topic.APPROVAL or choice in ("cancel", "interrupt")
