"""Flags over configuration over what is detected."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from midwatch.checks.detect import Detected
from midwatch.config import agents
from midwatch.config.file import NAME, Config
from midwatch.core.settings import Flags, Limits, Preparation, Settings
from midwatch.errors import InputError


def resolve(
    config: Config, flags: Flags, checkout: Path, detect: Callable[[], Detected | None]
) -> tuple[Settings, Detected | None]:
    """The settings, and what had to be detected for them."""
    workers = agents.choose(config, _listed(flags.agent or config.roles.worker), checkout)
    checks, setup, detected = flags.checks, None, None
    if checks is None and not (checks := _listed(config.check)):
        if (detected := detect()) is None:
            raise InputError(
                "No check is configured and none was detected, so nothing could tell good work "
                f'from bad. Give --check "COMMAND", set `check` in {NAME}, or pass --no-check.'
            )
        checks = [detected.check]
    limits: dict[str, Any] = {
        name: float(value) if isinstance(value, float) else value
        for name, value in asdict(config.limits).items()
        if value is not None
    }
    settings = Settings(workers, checks, Preparation(setup), Limits(**limits), flags.max_turns)
    return settings, detected


def _listed(value: str | list[str] | None) -> list[str]:
    values = [value] if isinstance(value, str) else value or []
    return [text.strip() for text in values if text.strip()]
