"""What became of a test, by the text of the edited tests before and after a change."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice

from midwatch.core.comparison import name_of
from midwatch.core.text import one_line
from midwatch.gates.guard.renames import Edit, rename, replacements

_TOKEN = re.compile(r"\w+|\S")
# What a test does and expects, whatever its variables are called: calls, values and comparisons.
_SUBSTANCE = re.compile(r"""\w+(?=!?\()|"[^"\n]*"|\b\d[\w.]*|[=!]=""")
_COMMENT = re.compile(r"^[ \t]*(#(?!\[)|//|/\*|\* ).*", re.MULTILINE)
_EXPECTS = re.compile(r"assert|expect|want|equal|should|raises|[!=]=", re.IGNORECASE)
ENOUGH = 0.6  # of a test's substance, for others to count as its replacement
_MOST_TESTS = 300
_MOST_MENTIONS = 50
_MOST_LINES = 2_000  # that are compared
_LONGEST_BODY = 20_000  # characters


class Successors:
    def __init__(self, edits: Sequence[Edit], renamed: Mapping[str, str]) -> None:
        """`renamed` are the names that the source has changed."""
        self._edits = edits
        self._old = {edit.old_path: rename(edit.old, renamed) for edit in edits}
        self._new = {edit.new_path: edit.new for edit in edits}

    def only_renamed(self, gone: Sequence[str], new: Sequence[str]) -> set[str]:
        """Those of the gone tests whose body lives on under one of the new names."""
        bodies = [_tokens(_body(self._new, test)) for test in new[:_MOST_TESTS]]
        found = set()
        for test in gone[:_MOST_TESTS]:
            if (body := _tokens(_body(self._old, test))) and body in bodies:
                bodies.remove(body)
                found.add(test)
        return found

    def edited(self, tests: Sequence[str]) -> set[str]:
        """Those whose text has changed, or that are too many to tell."""
        return {
            test
            for number, test in enumerate(tests)
            if number >= _MOST_TESTS
            or _tokens(_body(self._old, test)) != _tokens(_body(self._new, test))
        }

    def shares_kept(
        self, gone: Sequence[str], new: Sequence[str], running: Iterable[str]
    ) -> dict[str, float]:
        """How much of each gone test's substance is in the new tests or the added lines.

        A new test with all the words of its name is enough. One whose text cannot be found is
        left out, as is one of several with the same name.
        """
        arrived = [_body(self._new, test) for test in new[:_MOST_TESTS]]
        code = "\n".join([*arrived, *_lacking(self._new, self._old)])
        kept, names = _substance(code), set(map(name_of, running))
        found, new_names = {}, [_name_words(test) for test in new[:_MOST_TESTS]]
        for test in gone[:_MOST_TESTS]:
            body = _body(self._old, test)
            had = _substance(body.partition("\n")[2] or body.lstrip("'\"`"))
            if had and name_of(test) not in names:
                lies_idle = _body(self._new, test) == body
                has_namesake = any(_name_words(test) <= words for words in new_names)
                share = max(len(had & kept) / len(had), ENOUGH if has_namesake else 0)
                found[test] = 0 if lies_idle else share
        return found

    @cached_property
    def removed_words(self) -> set[str]:
        return set(re.findall(r"\w+", "\n".join(_lacking(self._old, self._new))))

    def expectations(self, tests: Sequence[str]) -> list[str]:
        """A changed expectation, as it was and as it is: of one of these tests, if possible."""
        texts = [(_body(self._old, test), _body(self._new, test)) for test in tests[:20]]
        fallback: list[str] = []
        for number, (was, now) in enumerate([*texts, *((e.old, e.new) for e in self._edits)]):
            for pair in _edited_lines(was, now):
                if _EXPECTS.search(pair[0]):
                    return pair
                if number < len(texts):
                    fallback = fallback or pair
        return fallback


def _body(files: Mapping[str, str], test: str) -> str:
    """The code of the test with this id, from the end of its name or title."""
    own = files.get(test.partition("::")[0], "")  # before a namesake in another file
    return next(filter(None, (_body_in(text, test) for text in (own, *files.values()))), "")


def _body_in(text: str, test: str) -> str:
    title = re.escape(name_of(test).rpartition(" > ")[2])
    mentions = re.finditer(rf"{title}(?!\w)(?<!\w{title})", text) if title else ()
    for found in islice(mentions, _MOST_MENTIONS):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if not _COMMENT.match(line):  # in Go, a function's comment begins with its name
            indent = line[: len(line) - len(line.lstrip(" \t"))]
            body = re.compile(rf".*(?:\n(?:{indent}[ \t].*|[ \t]*$))*+", re.MULTILINE)
            return rest[0][:_LONGEST_BODY] if (rest := body.match(text, found.end())) else ""
    return ""


def _name_words(test: str) -> set[str]:
    return set(re.findall("[A-Z]?[a-z]+", name_of(test).rpartition(" > ")[2]))


def _tokens(code: str) -> list[str]:
    return _TOKEN.findall(re.sub(r",(?=\s*[)\]}])", "", code.replace("'", '"')))


def _substance(code: str) -> set[str]:
    return set(_SUBSTANCE.findall(_COMMENT.sub("", code).replace("'", '"')))


def _lacking(files: Mapping[str, str], others: Mapping[str, str]) -> list[str]:
    """The lines that the other files have not, or have less often."""
    texts = ("\n".join(each.values()) for each in (files, others))
    ours, theirs = (Counter(map(str.strip, text.split("\n"))) for text in texts)
    return list(ours - theirs)


def _edited_lines(was: str, now: str) -> Iterator[list[str]]:
    """Lines that are replaced, each with the most similar of those that replace it."""
    old, new = ([line.strip() for line in text.split("\n")[:_MOST_LINES]] for text in (was, now))
    for _, i, j, k, m in (replacements(old, new) if was and now else [])[:20]:
        others = [one_line(line, 150) for line in new[k:m][:20]]
        for line in filter(None, (one_line(line, 150) for line in old[i:j][:20])):
            if nearest := get_close_matches(line, others, 1, 0.4):
                yield [line, *nearest]
