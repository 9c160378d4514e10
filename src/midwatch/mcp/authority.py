"""What the operator's agent may not decide: that held or flagged work goes on, or what judges it.

Every answer and every new goal passes through here. No other tool can lift a hold: `retry` sends
the candidate through the guard again, and `merge`, `pr` and `sync` are not tools.
"""

import re

from msgspec.structs import replace

from midwatch.config import file as configuration
from midwatch.core import text
from midwatch.core.records import Question, Topic
from midwatch.errors import InputError
from midwatch.operations.context import Context
from midwatch.operations.starting import start

# Where an answer can be an approval, only these pass, so no spelling of one has to be foreseen.
# An obstacle is here because `approve` accepts held commits that someone put on the branch.
_ALLOWED = {Topic.APPROVAL: "reject", Topic.OBSTACLE: "retry"}
_IN_PERSON = (
    "Approving what the guard holds or flags is for the operator in person: show them the "
    "question, which they answer in the dashboard or at their own terminal."
)


def allowed_answer(context: Context, id: str, words: str) -> tuple[str, str]:
    """The question's full id and the answer, exactly as they were judged."""
    question, words = context.subject(id), text.given(words, "answer")
    if not isinstance(question, Question):
        return question.id, words
    if question.topic is Topic.FORGE and "approve" in question.choices:  # flags, before a push
        raise InputError(f"These tools cannot answer {question.id}. {_IN_PERSON}")
    allowed = _ALLOWED.get(question.topic)
    if allowed and not re.match(rf"{allowed}\b", words, re.IGNORECASE):
        raise InputError(
            f"These tools can answer {question.id} only with `{allowed}`. {_IN_PERSON}"
        )
    return question.id, words


def allowed_request(context: Context, request: start.Request) -> start.Request:
    """A request that can only make a new goal, under the checks that the operator configured."""
    if request.flags.checks and configuration.load(context.checkout.root).check:
        raise InputError(
            "The operator has configured the checks, and these tools cannot replace them. Leave "
            "`checks` out. `add` can give one task further checks."
        )
    if not (proposal := start.propose(context, request)[0]).is_new:
        goal = proposal.goal
        raise InputError(
            f"That goal exists as {goal.id} and is {goal.state}. Nothing changed: its "
            "checks and limits are the operator's. Use `resume` or `retry` to go on with it, `add` "
            "for more work, or `again` without `goal` for a fresh one."
        )
    return replace(request, again=True)  # so that a goal made meanwhile is not resumed either
