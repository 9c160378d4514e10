"""The dashboard and the HTTP API."""

import click


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=7717,
    metavar="N",
    help="Default: 7717. With 0, any free one.",
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Default: this machine only.")
def serve(port: int, host: str) -> None:
    """Serve the dashboard and the HTTP API.

    It covers every repository, and prints a link that holds a token. MIDWATCH_TOKEN sets the
    token. Goals carry on when the server stops.
    """
    from midwatch.web import serving

    def announce(link: str) -> None:
        click.echo(f"The dashboard is at {link}\nCtrl-C stops it. Goals carry on without it.")

    serving.serve(host, port, announce)


COMMANDS = [serve]
