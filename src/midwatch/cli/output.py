"""What the commands share: `--json`, their common arguments, and the completion of ids."""

import sys

import click

from midwatch.core.settings import GuardMode

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def as_document(value: object) -> bytes:
    """Always UTF-8, whatever the locale."""
    from msgspec import json

    return json.format(json.encode(value), indent=2) + b"\n"


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(as_document(value))
    sys.stdout.buffer.flush()


def complete_id(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Goals first, then what is inside the goal or the task that has been typed."""
    try:
        from midwatch.operations.context import open_context

        with open_context() as context:
            store = context.store
            goal, *rest = typed.split("/")
            if not rest:
                ids = [found.id for found in context.goals_here()]
                ids = [id for id in ids if id.startswith(typed)]
                if len(ids) != 1 or parameter.name == "goal":
                    return ids
                goal = ids[0]
            if len(rest) > 1:
                inside = store.turns.ids_of(goal)
            else:
                inside = store.tasks.ids_with_duties(goal) + store.questions.ids_of(goal)
            return [id for id in (goal, *inside) if id.startswith(typed)]
    except Exception:  # a message would land in the middle of the user's command line
        return []


goal_argument = click.argument("goal", required=False, shell_complete=complete_id)
guard_option = click.option(
    "--guard",
    type=click.Choice([mode.value for mode in GuardMode], case_sensitive=False),
    callback=lambda _context, _option, mode: mode and GuardMode(mode),
    help="What becomes of a change that edits tests: held, flagged, or either by the evidence.",
)
