"""The commands, flags and configuration keys that the product has today."""

import click
from msgspec import inspect

from midwatch.cli.main import midwatch
from midwatch.config.file import Config


def commands():
    context = click.Context(midwatch)
    return {name: midwatch.get_command(context, name) for name in midwatch.list_commands(context)}


def flags(command):
    options = [one for one in command.params if isinstance(one, click.Option) and not one.hidden]
    return [flag for option in options for flag in (*option.opts, *option.secondary_opts)]


def configuration_keys(kind=None, table=""):
    """Pairs of a table and a key, with `*` for a name that the user chooses."""
    kind = kind or inspect.type_info(Config)
    if isinstance(kind, inspect.UnionType):
        for option in kind.types:
            yield from configuration_keys(option, table)
    elif isinstance(kind, inspect.DictType):
        yield from configuration_keys(kind.value_type, f"{table}.*")
    elif isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield table, field.name
            yield from configuration_keys(field.type, f"{table}.{field.name}".lstrip("."))
