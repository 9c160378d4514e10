"""A leader's action in words, for receipts and logs."""

from midwatch.core import results


def describe_action(action: results.Action) -> str:
    match action:
        case results.Add():
            rows = [
                f"add {action.id}".rstrip() + f": {action.title}",
                *([f"after: {', '.join(action.after)}"] if action.after else []),
                *([f"scope: {', '.join(action.scope)}"] if action.scope else []),
                *(f"check: {command}" for command in action.check),
                *([f"lanes: {action.lanes}"] if action.lanes else []),
            ]
            return "\n  ".join(rows)
        case results.Tell() | results.Retry() | results.Drop():
            verb = action.__struct_config__.tag
            return f"{verb} {action.task}: {action.text}".removesuffix(": ")
        case results.AskOperator():
            return f"ask: {action.text}"
        case results.Replan(assumed, found, change):
            return f"replan\n  assumed: {assumed}\n  found: {found}\n  change: {change}"
        case results.Note():
            return f"note: {action.text}"
        case results.Finish():
            return "finish"
