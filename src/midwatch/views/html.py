"""The templates' environment, and the report as one self-contained page."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from midwatch.core import durations
from midwatch.core.text import clip, count, one_line
from midwatch.operations.reading.previews import Night
from midwatch.operations.reading.report import Report
from midwatch.views import charts, evidence, experiment_plot, measures, outline, patches, words

_CODE = re.compile(r"`([^`\n]+)`")


@cache
def stylesheet() -> str:
    folder = files("midwatch.views") / "static"
    return "".join((folder / name).read_text("utf-8") for name in ("midwatch.css", "change.css"))


def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("midwatch.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.globals.update(charts=charts, evidence=evidence, outline=outline, words=words, count=count)
    made.globals.update(patches=patches, measures=measures, experiment_plot=experiment_plot)
    made.filters.update(
        prose=_prose, line=one_line, short=words.short, when=words.when, took=durations.show
    )
    return made


def report_html(report: Report, changes: Night) -> str:
    css = stylesheet()
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    page = environment().get_template("report.html")
    return page.render(report=report, changes=changes, css=Markup(css), css_digest=digest)


def _prose(text: str, limit: int = 4_000) -> Markup:
    """Escaped text, in which what stands between backticks is set as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(clip(text, limit)))))
