"""A place in the user's home where a program keeps its state or its cache."""

from typing import NamedTuple


class Location(NamedTuple):
    default: str  # begins with ~
    variable: str = ""  # that moves it
    below: str = ""
    is_file: bool = False


def in_data_home(name: str) -> Location:
    return Location("~/.local/share", "XDG_DATA_HOME", name)
