"""The entry point, and the one place where an error becomes a message and an exit code."""

import atexit
import gc
import importlib
import io
import os
import sys

import click

from midwatch import __version__
from midwatch.core.text import plain
from midwatch.errors import InputError, MidwatchError, describe

# Each module is imported only when one of its commands is wanted.
_MODULES = {
    "running": ("run",),
    "demo": ("demo",),
    "reading": ("status", "usage", "show", "logs", "diff", "verify"),
    "report": ("report",),
    "review": ("review",),
    "notes": ("notes",),
    "steering": ("add", "answer", "pause", "resume", "cancel", "retry", "drop"),
    "team": ("tell", "attach", "start", "sync", "archive"),
    "merging": ("merge", "pr"),
    "serving": ("serve",),
    "upkeep": ("init", "doctor", "gc"),
    "mcp": ("mcp",),
    "node": ("node",),
    "completion": ("completion",),
}

# For --help, by when one needs them.
_SECTIONS = {
    "Before the first night": ("demo", "init", "doctor"),
    "In the evening": ("run", "add", "start"),
    "While it runs": ("status", "logs", "show", "usage", "serve"),
    "To step in": ("answer", "tell", "attach", "pause", "resume", "cancel", "retry", "sync"),
    "In the morning": ("report", "review", "diff", "drop", "notes", "merge", "pr"),
    "Now and then": ("archive", "gc", "verify", "mcp", "node", "completion"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                found: list[click.Command] = importlib.import_module(
                    f"midwatch.cli.{module}"
                ).COMMANDS
                return next(command for command in found if command.name == cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{c.name:{width}}", c.get_short_help_str(99)) for c in commands]
                )

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="midwatch", message="%(prog)s %(version)s")
def midwatch() -> None:
    """Run coding agents on a git repository while you are away. Only checked work lands.

    \b
      midwatch demo
      midwatch run "Fix the failing date test" --check "pytest -q"
    """


def main() -> None:
    atexit.register(gc.freeze)  # a last collection would cost a short command a tenth of its time
    gc.set_threshold(20_000)  # importing makes many objects, and next to no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        midwatch(prog_name="midwatch")
    except MidwatchError as error:
        _fail(error)
    except OSError as error:
        _fail(InputError(describe(error)))
    except Exception as error:
        if os.environ.get("MIDWATCH_DEBUG"):
            raise
        _fail(
            MidwatchError(
                f"Internal error: {error!r}. Running agents carry on, and the same command "
                "resumes. Please report it with the output of MIDWATCH_DEBUG=1."
            )
        )


def _fail(error: MidwatchError) -> None:
    click.echo(f"midwatch: {plain(str(error))}", err=True)
    sys.exit(error.exit_code)
