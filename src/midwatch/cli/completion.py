"""Shell completion."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids.

    \b
      eval "$(midwatch completion bash)"    # in ~/.bashrc; likewise zsh
      midwatch completion fish | source     # in config.fish
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "midwatch", "_MIDWATCH_COMPLETE").source())


COMMANDS = [completion]
