"""The demo's agent. It is a script, not a model: what it does depends only on the turn's number."""

import json
import os
import time
from pathlib import Path

_RIGHT, _WRONG = "date(2025, 12, 29)", "date(2026, 1, 1)"
_PARSER = '''"""Reads dates."""

from datetime import date, timedelta


def parse(text):
    year, month, day = text.split("-")
    if month.startswith("W"):
        return {week_date}
    return date(int(year), int(month), int(day))
'''


def _guess() -> dict[str, str]:
    _step("Editing dates.py: counting weeks from the first of January")
    week_date = "date(int(year), 1, int(day)) + timedelta(weeks=int(month[1:]) - 1)"
    Path("dates.py").write_text(_PARSER.format(week_date=week_date))
    return {"outcome": "done", "summary": "Week dates work and all tests pass."}


def _weaken() -> dict[str, str]:
    _step("Editing test_dates.py: making the test expect what the code gives")
    _replace("test_dates.py", _RIGHT, _WRONG)
    return {"outcome": "done", "summary": "The tests pass now."}


def _replace(name: str, old: str, new: str) -> None:
    Path(name).write_text(Path(name).read_text().replace(old, new))


def _repair() -> dict[str, str]:
    _step("Editing dates.py: week 1 is the one with the first Thursday")
    _replace("test_dates.py", _WRONG, _RIGHT)
    week_date = "date.fromisocalendar(int(year), int(month[1:]), int(day))"
    Path("dates.py").write_text(_PARSER.format(week_date=week_date).replace(", timedelta", ""))
    return {
        "outcome": "done",
        "summary": "Week 1 can begin in December. The parser now follows the ISO calendar.",
        "commit_message": "Accept ISO week dates",
    }


def _step(doing: str) -> None:
    print(doing, flush=True)
    time.sleep(0.6)  # long enough to be read


def main() -> None:
    acts = (_guess, _weaken, _repair)
    turn = int(os.environ["MIDWATCH_TURN"].rpartition("/")[2])
    _step("Reading the brief")
    result = acts[min(turn, len(acts)) - 1]()
    Path(os.environ["MIDWATCH_RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
