"""Escaping for Markdown, and the geometry of the charts."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midwatch.core.results import Role
from midwatch.core.usage import Usage
from midwatch.operations.reading.report import TurnSpan, Upshot
from midwatch.views import charts, inert
from support.reports import HOSTILE, assert_inert, shown, tokens

PIECES = [*HOSTILE, *"`*_#-+=>1.)(:; \n\\![]~|a@$&", "```", "---", "\x1b[2J"]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_shown_and_does_nothing(text):
    markdown = f"- {inert.text(text)}\n"
    assert_inert(markdown)
    opened = [token.type for token in tokens(markdown) if token.nesting > 0]
    assert opened[:2] == ["bullet_list_open", "list_item_open"]
    assert opened[2:] in ([], ["paragraph_open"])
    meant = text.replace("\x1b[2J", "")
    assert "".join(shown(markdown).replace("`", "").split()) == "".join(
        meant.replace("`", "").split()
    )


def test_ordinary_text_is_left_readable():
    text = "`pytest -q` failed in test_dates.py::test_week (1 of 2), as before."
    assert inert.text(text) == text
    assert inert.text("Closes #12, says @octocat.") == "Closes `#12`, says `@octocat`."


def span(start, end, role=Role.WORKER, **usage):
    return TurnSpan("g/t1/1", role, "a", 1e9 + start, 1e9 + end, Upshot.LANDED, Usage(**usage))


def test_turns_at_once_get_a_slot_each_and_a_free_slot_is_taken_again():
    chart = charts.timeline([span(0, 10, Role.LEADER), span(10, 50), span(20, 100), span(50, 75)])
    assert {row.label: [bar[:2] for bar in row.bars] for row in chart.rows} == {
        "Worker 1": [(10, 40), (50, 25)],
        "Worker 2": [(20, 80)],
        "Leader": [(0, 10)],
    }


@pytest.mark.parametrize(
    ("usage", "measure", "total", "caveat"),
    [
        ({"cost_usd": 1.5, "input_tokens": 9}, "cost", "$1.50", "leaves out 1 turn"),
        ({"cost_usd": 0}, "cost", "$0.00", "leaves out 1 turn"),
        ({"input_tokens": 900, "output_tokens": 1}, "tokens", "901", "The cost is unknown"),
        ({}, "turns", "2", "Tokens and cost are unknown"),
    ],
)
def test_the_plot_shows_what_is_known_and_says_what_is_not(usage, measure, total, caveat):
    plot = charts.spend_plot([span(0, 0, **usage), span(0, 0)])
    assert (plot.measure, plot.total) == (measure, total)
    assert caveat in plot.caveat


def test_the_charts_are_bounded_and_stay_in_their_frame():
    turns = [span(n * 60, n * 60 + 12_000, cost_usd=0.1) for n in range(10_000)]
    chart, plot = charts.timeline(turns), charts.spend_plot(turns)
    bars = [bar for row in chart.rows for bar in row.bars]
    assert [row.label for row in chart.rows[-2:]] == ["Worker 16", "Worker 17+"]
    assert len(bars) <= charts.MOST_BARS + len(chart.rows)
    assert all(0 <= bar.x < bar.x + bar.width <= 100.01 for bar in bars)
    assert len(plot.points) <= 2 * charts.MOST_POINTS + 4
    assert all(a[0] <= b[0] and a[1] >= b[1] >= 0 for a, b in itertools.pairwise(plot.points))
    assert 2 <= len(plot.ticks) <= 5
