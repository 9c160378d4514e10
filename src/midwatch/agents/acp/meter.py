"""A turn's usage, from figures that mean something else to each agent."""

from midwatch.agents.fields import Fields
from midwatch.core.usage import Usage, believable


class Meter:
    def __init__(self, before: float) -> None:
        self.program = ""  # as it names itself
        self._before = before
        self._running: float | None = None
        self._tokens = Usage()
        self._partial = False

    @property
    def usage(self) -> Usage:
        tokens = Usage() if self._partial else self._tokens
        grown = None if self._running is None else round(self._running - self._before, 9)
        # A model without prices costs 0 for ever, which is no figure.
        return tokens + believable(None, None, grown if self._running else None)

    @property
    def session_cost(self) -> float:
        return self._before if self._running is None else self._running

    def cost(self, cost: Fields, *, prompted: bool) -> None:
        amount = believable(None, None, cost["amount"].value).cost_usd
        if amount is not None and cost["currency"].text == "USD":
            if prompted:
                self._running = amount
            else:
                self._before = amount

    def answered(self, usage: Fields, *, one_call: bool) -> None:
        """The figures in a prompt's response. Of an unknown program, their span is unknown too."""

        def total(main: str, *more: str) -> float | None:
            first = usage[main].number
            return None if first is None else first + sum(usage[m].number or 0 for m in more)

        given = total("outputTokens", "thoughtTokens")
        if "gemini" in self.program:  # the whole prompt, cached tokens included
            taken = total("inputTokens")
        elif "opencode" in self.program and one_call:  # the last call, cached tokens apart
            taken = total("inputTokens", "cachedReadTokens", "cachedWriteTokens")
        else:
            taken = None
        figures = believable(taken, given, None)
        if figures.input_tokens and figures.output_tokens is not None:  # zeros follow a cancel
            self._tokens += figures
        else:
            self._partial = True
