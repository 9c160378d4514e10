"""The morning report."""

import sys
from pathlib import Path

import click

from midwatch.cli.output import as_document, goal_argument, json_option
from midwatch.errors import InputError

_BY_SUFFIX = {".html": "html", ".htm": "html", ".json": "json"}


@click.command()
@goal_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "html"], case_sensitive=False),
    help="Markdown, or one self-contained page. Default: by the name of FILE, or md.",
)
@click.option(
    "-o", "--output", metavar="FILE", type=click.Path(readable=False), help="Write it to FILE."
)
@json_option
def report(goal: str | None, form: str | None, output: str | None, as_json: bool) -> None:
    """Report what needs you, what landed and on what evidence.

    \b
      midwatch report
      midwatch report -o night.html
    """
    from midwatch.operations.context import open_context
    from midwatch.operations.reading import previews
    from midwatch.operations.reading import report as operation

    if as_json and form:
        raise click.UsageError("Give --json or --format, not both.")
    form = "json" if as_json else form or _BY_SUFFIX.get(Path(output or "").suffix.lower(), "md")
    with open_context() as context:
        found = operation.report(context, context.goal(goal))
        changes = previews.of_night(context, found) if form == "html" else None
    if form == "json":
        data = as_document(found)
    elif changes:
        from midwatch.views.html import report_html

        data = report_html(found, changes).encode()
    else:
        from midwatch.views.markdown import report_markdown

        data = report_markdown(found).encode()
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        Path(output).write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write {output!r}: {error.strerror}. Check --output.") from None
    click.echo(f"Wrote {click.format_filename(output)}", err=True)


COMMANDS = [report]
