"""Reading `midwatch.toml` and the user's `config.toml`."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
import platformdirs
from msgspec import Meta, Struct, inspect

from midwatch.core import durations, quantities, sizes
from midwatch.core.settings import (
    MOST_DOLLARS,
    MOST_TOKENS,
    MOST_WORKERS,
    ForgeKind,
    GuardMode,
    Permissions,
    SandboxLevel,
)
from midwatch.core.text import one_line, plain
from midwatch.errors import InputError
from midwatch.system.files import read_file, read_text

NAME = "midwatch.toml"
SIZE_LIMIT = 1_000_000

Text = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
RatchetName = Annotated[str, Meta(pattern=r"^[\w .-]{1,60}\Z")]
Dollars = Annotated[float, Meta(ge=0, le=10**6)]
Positive = Annotated[int, Meta(gt=0, le=1_000_000)]


class Duration(float):
    """Seconds, written like "30m"."""


class Size(int):
    """Bytes, written like "4GB"."""


class RolesTable(Struct):
    worker: Text | list[Text] | None = None
    leader: Text | list[Text] | None = None
    reviewer: Text | list[Text] | None = None


class QuotaTable(Struct):
    window: Duration
    turns: Positive | None = None
    tokens: Annotated[int, Meta(gt=0, le=MOST_TOKENS)] | None = None
    cost: Annotated[float, Meta(gt=0, le=MOST_DOLLARS)] | None = None

    def __post_init__(self) -> None:
        if not (self.turns or self.tokens or self.cost):
            raise ValueError("a quota needs `turns`, `tokens` or `cost`")


class PriceTable(Struct):
    input: Dollars
    output: Dollars
    cached: Dollars | None = None


class AgentTable(Struct):
    kind: Text | None = None
    command: Text | list[Text] | None = None
    model: Text | None = None
    permissions: Permissions = Permissions.WORKSPACE
    quota: QuotaTable | None = None
    overage: bool = False
    network: bool = True
    reserve: Annotated[float, Meta(ge=0, lt=100)] = 0
    env: dict[Annotated[str, Meta(pattern=r"^[^\x00=]+$")], Text] = {}


class LimitsTable(Struct):
    turn_time: Duration | None = None
    check_time: Duration | None = None
    grace: Duration | None = None
    stall: Duration | None = None
    startup: Duration | None = None
    silence: Duration | None = None
    checks: Annotated[int, Meta(gt=0, le=64)] | None = None
    batch: Annotated[int, Meta(gt=0, le=1_000)] | None = None
    attempts: Positive | None = None
    task_turns: Positive | None = None
    min_free_mb: Annotated[int, Meta(ge=0, le=10**12)] | None = None
    memory: Size | None = None


class SandboxTable(Struct):
    level: SandboxLevel | None = None
    write: Text | list[Text] | None = None
    hide: Text | list[Text] | None = None


class FleetTable(Struct):
    temporal: Annotated[str, Meta(pattern=r"^[^\s\x00]*$")] | None = None
    remote: Annotated[str, Meta(pattern=r"^[^\s\x00]+$")] | None = None
    timeout: Duration | None = None
    capture: Duration | None = None
    patience: Duration | None = None

    def __post_init__(self) -> None:
        if self.remote and ":" in self.remote:
            raise ValueError("`remote` takes a git remote's name, such as origin, and not a URL")
        if self.timeout is not None and not 5 <= self.timeout <= 86_400:
            raise ValueError("`timeout` must be from 5s to 24h")


class ForgeTable(Struct):
    kind: ForgeKind | None = None
    url: Text | None = None
    poll: Duration | None = None
    bots: Text | list[Text] | None = None

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?(/[\w./~-]*)?", self.url):
            raise ValueError("`url` takes the forge's home page, such as https://git.example.org")


class RatchetTable(Struct):
    minimize: Text | None = None
    maximize: Text | None = None
    tolerance: Annotated[float, Meta(ge=0, le=1e18)] | Text = 0

    def __post_init__(self) -> None:
        if bool((self.minimize or "").strip()) == bool((self.maximize or "").strip()):
            raise ValueError("a ratchet needs a command as either `minimize` or `maximize`")
        if not re.fullmatch(
            r"\s*[\d.]+(e-?\d+)?\s*%?\s*", str(self.tolerance)
        ) or not quantities.parse(str(self.tolerance)):
            raise ValueError('`tolerance` takes a number, such as 0 or 5, or a share, such as "2%"')


class Config(Struct):
    check: Text | list[Text] | None = None
    setup: Text | None = None
    include: Text | list[Text] | None = None
    wrapper: Text | list[Text] | None = None
    junit: Text | list[Text] | None = None
    protect: Text | list[Text] | None = None
    notify: Text | list[Text] | None = None
    hooks: bool = True
    guard: GuardMode | None = None
    workers: Annotated[int, Meta(gt=0, le=MOST_WORKERS)] = 1
    roles: RolesTable = msgspec.field(default_factory=RolesTable)
    prices: dict[str, PriceTable] = {}
    agents: dict[str, AgentTable] = {}
    limits: LimitsTable = msgspec.field(default_factory=LimitsTable)
    sandbox: SandboxTable = msgspec.field(default_factory=SandboxTable)
    fleet: FleetTable | None = None
    forge: ForgeTable | None = None
    ratchets: Annotated[dict[RatchetName, RatchetTable], Meta(max_length=20)] = {}

    @property
    def envs(self) -> dict[str, dict[str, str]]:
        """Each agent's own variables, by its name."""
        return {name: table.env for name, table in self.agents.items()}

    @property
    def variables(self) -> list[tuple[str, str]]:
        """Those of all agents, for masking."""
        return [pair for env in self.envs.values() for pair in env.items()]


def load(checkout: Path) -> Config:
    """The repository's file over the user's, key by key."""
    merged: dict[str, Any] = {}
    for path in _paths(checkout):
        merged = _merge(merged, _read(path))
    return _convert(merged)


def notices(checkout: Path) -> list[str]:
    """One for each configuration file whose encoding is a guess."""
    return [
        notice
        for path in _paths(checkout)
        for notice in read_file(path, SIZE_LIMIT).notices(plain(str(path)))
    ]


def _paths(checkout: Path) -> list[Path]:
    both = (platformdirs.user_config_path("midwatch") / "config.toml", checkout / NAME)
    return [path for path in both if path.exists()]


def _read(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(read_text(path, SIZE_LIMIT))
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. No setting needs that.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, as in "
            'check = "pytest -q".'
        ) from None
    try:
        table: dict[str, Any] = _spelt_right(written, inspect.type_info(Config), "")
        _convert(table)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_reworded(str(error))}") from None
    return table


def _convert(table: dict[str, Any]) -> Config:
    def with_unit(kind: type, value: object) -> Duration | Size:
        text = str(value)
        return Size(sizes.parse(text)) if kind is Size else Duration(durations.parse(text))

    return msgspec.convert(table, Config, dec_hook=with_unit)


def _spelt_right(value: Any, kind: inspect.Type, path: str) -> Any:
    """Keys and fixed words in the schema's spelling. An unknown one gets a suggestion."""
    if isinstance(kind, inspect.UnionType):
        kind = kind.types[0]
    if isinstance(kind, inspect.EnumType) and isinstance(value, str):
        words = [member.value for member in kind.cls]
        if (word := value.strip().lower().replace("_", "-")) not in words:
            raise msgspec.ValidationError(f"`{path[:-1]}` must be one of {', '.join(words)}.")
        return word
    if isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {k: _spelt_right(v, kind.value_type, f"{path}{k}.") for k, v in value.items()}
    if not (isinstance(kind, inspect.StructType) and isinstance(value, dict)):
        return value
    fields = {field.name: field.type for field in kind.fields}
    table = {}
    for key, item in value.items():
        name = key.lower().replace("-", "_")
        if name not in fields:
            raise msgspec.ValidationError(_unknown(path, name, list(fields)))
        if name in table:
            raise msgspec.ValidationError(f"`{path}{name}` is given twice. Keep one.")
        table[name] = _spelt_right(item, fields[name], f"{path}{name}.")
    return table


def _unknown(path: str, name: str, known: list[str]) -> str:
    if name in Config.__struct_fields__:
        remedy = f"Move `{name}` above the first [table]."
    elif name in LimitsTable.__struct_fields__:
        remedy = "It belongs under [limits]."
    elif close := difflib.get_close_matches(name[:100], known, 1):
        remedy = f"Did you mean `{path}{close[0]}`?"
    else:
        remedy = f"The keys here are {', '.join(known)}."
    return f"unknown key `{one_line(path + name)}`. {remedy}"


def _reworded(message: str) -> str:
    """msgspec's message, in the words of a TOML file."""
    problem, at, where = message.partition(" - at ")
    if not at:
        return message
    words = {"str": "text in quotes", "int": "a whole number", "array": "a list"}
    words |= {"object": "a table", "bool": "true or false", "float": "a decimal number"}

    def named(found: re.Match[str]) -> str:
        return " or ".join(
            words.get(name, name) for name in found[1].split(" | ") if name != "null"
        )

    problem = re.sub(r"`([a-z |]+)`", named, problem.replace("Expected", "expected"))
    key = where.rpartition("$.")[2].rstrip("`").replace("[...]", ".*")
    return f"`{key}`: {problem}. Correct the value."


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {k for k in under.keys() & over.keys() if isinstance(over[k], dict)}
    return under | over | {key: _merge(under[key], over[key]) for key in both}
