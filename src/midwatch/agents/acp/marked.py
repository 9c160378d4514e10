"""The result, for a protocol with no output schema: a code block marked with the delivery's id.

The mark keeps an example, a quoted file or an earlier turn's answer from counting as one.
"""

import json
import re

from midwatch.core import results
from midwatch.core.results import Role

REPORTING = "End your final message with one JSON object, in the marked code block shown last."


def request(delivery: str) -> str:
    return (
        "End your final message with the result in a code block that opens exactly like this, "
        f"and call no tool after it:\n\n```json result-{delivery}\n{{...}}\n```"
    )


def find(message: str, delivery: str, role: Role) -> object:
    """The valid answer after the last mark. Raises ValueError."""
    *before, rest = re.split(rf"```(?:json)?\s*result-{re.escape(delivery)}\s*", message)
    if not before:
        raise ValueError("the final message has no code block with this turn's mark")
    try:
        answer, _ = json.JSONDecoder(strict=False).raw_decode(rest)
    except (ValueError, RecursionError):
        raise ValueError("the marked code block does not hold JSON") from None
    results.read(answer, role)
    return answer
