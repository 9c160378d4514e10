"""The command that the operator's own agent starts."""

import sys

import click


@click.command()
def mcp() -> None:
    """Give your own agent tools to start, read and steer goals.

    It speaks the Model Context Protocol on stdin and stdout. Set it up once:

    \b
      claude mcp add --scope user midwatch -- midwatch mcp
      codex mcp add midwatch -- midwatch mcp
    """
    if sys.stdin.isatty():
        raise click.UsageError("An agent starts this command. --help says how to set that up.")
    from midwatch.mcp.server import serve

    serve()


COMMANDS = [mcp]
