"""Results, durations, moments, resets and configuration are read sanely, or refused."""

import json
import math
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midwatch.agents.resets import reset_in
from midwatch.config import agents, moments
from midwatch.config import file as configuration
from midwatch.config.settings import patterns
from midwatch.core import durations, results
from midwatch.errors import InputError
from midwatch.notify import destinations
from support.fuzz import AWKWARD, damage, dice, fuzz, spoil

NOW = st.floats(1e9, 4e9)
PIECES = [*"0123456789 .:-+/(),dhmsTZ\0\n\ud800\u0663\u00b2\u017f", "", "9" * 12, "am", "PM", "1e9"]

ASK = {"text": "Which?", "choices": ["a"], "recommend": "a", "wait_seconds": 5}
ADD = {"do": "add", "title": "T", "id": 1, "after": [2], "scope": "a/", "check": ["x"], "lanes": 2}
RESULTS = [
    ("worker", {"outcome": "question", "summary": "S", "question": ASK}),
    ("worker", {"outcome": "wait", "wait_seconds": 5, "commit_message": "M"}),
    ("reviewer", {"verdict": "revise", "lane": 1, "findings": [{"text": "F", "line": 3}]}),
    ("leader", {"actions": [ADD, {"do": "ask", **ASK}, {"do": "tell", "task": 1, "text": "T"}]}),
]

CONFIG = """check = ["true"]
include = [".env"]
protect = "data/*.json"
wrapper = "env A=1"
notify = "ntfy://topic"
guard = "flag"
workers = 4
[roles]
worker = ["own"]
[prices.own]
input = 1.5
output = 2
[agents.own]
kind = "command"
command = "/bin/sh -c 'exit 0'"
reserve = 10
quota = {window = "5h", cost = 3.5}
env = {PATH = "/bin"}
[limits]
turn_time = "1h30m"
attempts = 3
[fleet]
timeout = "10s"
"""
TOML_VALUES = ["nan", "inf", "-1", "0", "9" * 30, "9" * 5_000, "true", "07:30:00", "2027-01-31"]
TOML_VALUES += ["[]", "[[]]", "{}", "[{}]", "{a = 1}", '[""]', '""', '"\\u0000"', '"\\u001b[2J"']
TOML_VALUES += ['"~nobody-at-all/x"', '"\'"', '"!"', '"a\\\\"', '"[z-a]"', f'"/{"x" * 5_000}"']


def numbers(value):
    """Each number in a record, with the name of its field."""
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(part, dict | list):
            yield from numbers(part)
        elif isinstance(part, int | float):
            yield key, part


@fuzz(600)
@given(st.sampled_from(RESULTS), dice)
def test_results(example, dice):
    role, answer = example
    text = json.dumps(spoil(answer, dice, [*AWKWARD, "inf", "1e300", "12", "-5"]))
    text = dice.choice([text, text, f"```json\n{text}\n```", damage(text, dice, PIECES)])
    try:
        result = results.read(text, results.Role(role))
    except ValueError as fault:
        assert str(fault).isprintable()
        return
    assert msgspec.json.decode(msgspec.json.encode(result), type=results.Result) == result
    for name, number in numbers(msgspec.to_builtins(result)):
        assert 0 <= number <= (results.LONGEST_WAIT if name == "wait_seconds" else 10**9)


@pytest.mark.parametrize(
    ("written", "seconds", "line"),
    [("12", 12, 12), ("1e300", 604_800, 10**9), ("inf", 604_800, 10**9), ("-5", 0, 0)],
)
def test_a_number_in_quotes_has_the_bounds_of_any_other(written, seconds, line):
    answer = {"outcome": "done", "wait_seconds": written}
    assert results.read(answer, results.Role.WORKER).wait_seconds == seconds
    answer = {"verdict": "revise", "findings": [{"text": "F", "line": written}]}
    assert results.read(answer, results.Role.REVIEWER).findings[0].line == line


@fuzz(300)
@given(st.sampled_from(["90s", "1h30m", "0.5 d", "365d 23h 59m 59s"]), dice)
def test_a_damaged_duration(text, dice):
    try:
        seconds = durations.parse(damage(text, dice, PIECES))
    except ValueError as fault:
        assert re.search("is not a duration|is out of range", str(fault))
    else:
        assert 0 < seconds <= durations.LONGEST


@fuzz(200)
@given(st.floats(0.1, durations.LONGEST))
def test_a_duration_is_shown_as_it_can_be_written(seconds):
    assert durations.parse(durations.show(seconds)) == pytest.approx(seconds, rel=0.05, abs=0.06)


@fuzz(400)
@given(
    st.sampled_from(["07:30", "7 pm", "8h", "2027-01-31 07:30", "0001-01-01T00:00+23"]), NOW, dice
)
def test_moments(text, now, dice):
    try:
        at = moments.until(damage(text, dice, PIECES), now).at
    except InputError as error:
        assert str(error).startswith("--until") and str(error).isprintable()
    else:
        assert now < at <= now + durations.LONGEST


@fuzz(400)
@given(
    st.sampled_from(["resets Feb 29, 9am (Europe/Berlin)", "try again at Dec 31st, 9999 11:15 PM"]),
    NOW,
    dice,
)
def test_resets(text, now, dice):
    at = reset_in(damage(text, dice, PIECES), now)
    assert at is None or math.isfinite(at)


@fuzz(400)
@given(dice=dice)
def test_configuration(tmp_path, monkeypatch, dice):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    values = list(re.finditer(r'(?<== )(?:"[^"]*"|[\d.]+|\[.*\])', CONFIG))
    start, end = dice.choice(values).span()
    text = CONFIG[:start] + dice.choice(TOML_VALUES) + CONFIG[end:]
    if dice.random() < 0.3:
        text = damage(CONFIG, dice, [*PIECES, *'[]{}="\\'])
    (tmp_path / configuration.NAME).write_bytes(text.encode(errors="surrogatepass"))
    try:
        config = configuration.load(tmp_path)
        chosen = agents.choose(config, ["own"], Path(tmp_path))
        agents.wrapper(config, tmp_path)
        destinations.listed(config)
        for written in filter(None, (config.include, config.protect)):
            patterns([written] if isinstance(written, str) else written, "it")
    except InputError:
        return
    assert msgspec.json.decode(msgspec.json.encode(chosen[0]), type=type(chosen[0])) == chosen[0]
