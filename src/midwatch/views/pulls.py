"""The text of a goal's pull request."""

from midwatch.core.records import Goal
from midwatch.operations.context import Context

_MOST_ISSUES = 100


def pull_request_body(context: Context, goal: Goal, limit: int) -> str:
    from midwatch.operations.reading.pull_requests import contents
    from midwatch.views.markdown import report_markdown

    report, closes = contents(context, goal)
    opening = "".join(f"Closes {issue}\n" for issue in closes[:_MOST_ISSUES]) + "\n" * bool(closes)
    return opening + report_markdown(report, limit - len(opening))
