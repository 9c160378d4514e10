"""Reading a number, and telling a gain from noise."""

import random
import re
from pathlib import Path

import pytest

from midwatch.core import noise, quantities


@pytest.mark.parametrize(
    ("line", "value", "unit"),
    [
        ("1,234.5", 1234.5, ""),
        ("1.234,5 ms", 1234.5, "ms"),
        ("1,234,567 bytes", 1234567, "bytes"),
        ("0,125", 0.125, ""),
        ("3,5", 3.5, ""),
        ("sizes 1,2,3", 3, ""),
        ("1e-3", 0.001, ""),
        ("TOTAL  120  15  87%", 87, "%"),
        ("p95: 12ms.", 12, "ms"),
        ("took 12 µs", 12, "µs"),
        ("real\t1m2.5s", 62.5, "s"),
        ("loss=-0.5", -0.5, ""),
        ("range 10-20", 20, ""),
        ("4 errors in utf8.py", 4, ""),
        ("12 samples", 12, ""),
        ("1_000 info", 1000, ""),
        ("1.5M\tdist", 1.5, "M"),
    ],
)
def test_the_last_number_of_a_line(line, value, unit):
    found = quantities.last_in(line)
    assert (found.value, found.unit) == (value, unit)


@pytest.mark.parametrize("line", ["", "ok", "epoch 3: nan", "-inf", "1e999", "sha256"])
def test_a_line_without_one(line):
    assert quantities.last_in(line) is None


def test_units_are_converted():
    assert quantities.parse("1.2s").to("ms") == 1200
    assert quantities.parse("1MiB").to("B") == 2**20
    assert quantities.last_in("dist/app.js  1.1mb").to("kb") == 1100


def simulate(gain, trials=4_000, spread=0.03):
    """The share of such changes that land, and the mean runs of a decision."""
    dice, landed, runs = random.Random(1), 0, 0
    for _ in range(trials):
        differences = []
        while (is_gain := noise.is_positive(differences)) is None:
            before, after = (mean * dice.gauss(1, spread) for mean in (100, 100 * (1 - gain)))
            differences.append(noise.difference(before - after, before, after))
        landed, runs = landed + is_gain, runs + 2 * len(differences)
    return landed / trials, runs / trials


def test_noise_seldom_lands_and_a_gain_nearly_always_does():
    assert simulate(0)[0] < 0.05
    assert simulate(0.1)[0] > 0.95
    assert 0.8 < simulate(noise.smallest_gain(0.03))[0] < 0.97


def test_the_manual_has_the_simulations_figures():
    page = (Path(__file__).parents[2] / "docs/measures.md").read_text()
    rows = re.findall(r"^\| (-?\d+)% \| ([\d.]+)% \| ([\d.]+) \|$", page, re.MULTILINE)
    assert len(rows) >= 3
    for gain, share, runs in rows:
        landed, cost = simulate(int(gain) / 100)
        assert (f"{100 * landed:.1f}", f"{cost:.1f}") == (share, runs)
