"""Making text from users and agents safe to store and to show."""

import re
from collections.abc import Iterable

from midwatch.errors import InputError

TEXT_LIMIT = 200_000

FAILURE = re.compile(
    r"(?P<assertion>^E  |Assertion(?:Failed)?Error|assertion.{0,30}failed|panicked at"
    r"|^ *(?:left|right|[Ee]xpected|[Rr]eceived|actual):|_test\.go:\d+: )"
    r"|\wError\b|\wException\b|\bFAIL|^ *not ok |\berror(?:\[\w+\])?: |^panic: ",
    re.MULTILINE,
)
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Drop whatever a terminal would act on, and whatever UTF-8 cannot hold."""
    return text if text.isprintable() else _CONTROL.sub("", _SEQUENCE.sub("", text))


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(plain(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def first_line(text: str, limit: int = 100) -> str:
    return one_line(text.strip().partition("\n")[0], limit)


def clip(text: str, limit: int) -> str:
    """Keep the head and the tail within `limit` bytes of UTF-8, and say what is missing."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text
    gap = f"\n[... about {len(data) - limit:,} bytes left out ...]\n"
    head = max(limit - len(gap), 0) // 3
    tail = data[len(data) - 2 * head :]
    return data[:head].decode(errors="ignore") + gap + tail.decode(errors="ignore")


def excerpt(text: str, limit: int) -> str:
    """As `clip`, for a runner's output: the lines between that say why something failed stay."""
    if len(text.encode(errors="replace")) <= limit:
        return text
    ends = clip(text, limit - limit // 3).split("\n[... about ", 1)
    head, tail = ends[0], ends[1].partition("\n")[2]
    between = text[text.rfind("\n", 0, len(head)) + 1 : len(text) - len(tail) + 300]
    if not (reasons := failure_lines(between.splitlines(), limit // 3 - 50)):
        return clip(text, limit)
    return "\n".join([head, "[... left out, but for these lines ...]", *reasons, "[...]", tail])


def failure_lines(lines: Iterable[str], budget: int) -> list[str]:
    """Those that say why something failed, in order. Of many alike, the first stands for all."""
    found: dict[str, tuple[bool, str]] = {}
    for line in lines:
        if (said := FAILURE.search(line := line[:300])) and len(found) < 5_000:
            found.setdefault(re.sub(r"\d+", "0", line), (not said["assertion"], line))
    kept = set()
    for key, (_, line) in sorted(found.items(), key=lambda pair: pair[1][0]):
        if (budget := budget - len(line.encode(errors="replace")) - 1) >= 0:
            kept.add(key)
    return [line for key, (_, line) in found.items() if key in kept]


def fenced(text: str) -> str:
    """As a Markdown code block that nothing in it can end."""
    text = plain(text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def as_list(written: str | list[str] | None) -> list[str]:
    """A setting that takes one text or several. Blank ones are dropped."""
    texts = [written] if isinstance(written, str) else written or []
    return [text.strip() for text in texts if text.strip()]


def given(text: str, what: str) -> str:
    """Text that the operator typed, refused if there is none or too much."""
    if len(text) > TEXT_LIMIT:
        raise InputError(
            f"The {what} has {len(text):,} characters and the limit is {TEXT_LIMIT:,}. "
            "Commit the long part as a file and name that file instead."
        )
    if not (cleaned := plain(text).strip()):
        raise InputError(f"The {what} is empty. Give some text.")
    return cleaned


def slug(text: str, limit: int = 24) -> str:
    """A few words of `text` that are safe in a ref and a path."""
    import unicodedata

    letters = unicodedata.normalize("NFKD", text[:500]).encode("ascii", "ignore").decode()
    words = [w for w in re.findall("[a-z0-9]+", letters.lower()) if w not in ("a", "an", "the")]
    name = "-".join(words)
    if len(name) > limit:
        name = name[: limit + 1].rpartition("-")[0] or name[:limit]
    return name or "goal"
