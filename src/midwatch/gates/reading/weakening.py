"""The assertions of existing tests that a change drops, loosens, swallows or puts out of reach."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from midwatch.core.findings import Kind, Place
from midwatch.ecosystems.ecosystem import Language
from midwatch.ecosystems.syntax import Source
from midwatch.gates.reading.assertions import Form, Item, Tests, read
from midwatch.gates.reading.literals import literals, without_literals
from midwatch.gates.reading.strength import EXACT, allows_more, is_weaker_kind, strength

_MOST_EDITS = 30  # of one test's assertions, that are compared with each other
_SOUNDS_LIKE_HELPER = re.compile(r"_?(check|verify|assert|expect)")
_WHOLE = re.compile(r"(?<![\w.])(?<!len\()\w++(?![.\[(])")
_PART = re.compile(r"\b(\w+)(?:\[|\.len)|\blen\((\w+)\)")


def weakened(pairs: Sequence[tuple[Source | None, Source | None]]) -> Iterator[tuple[Kind, Place]]:
    """`pairs` are the old and the new version of each file of tests that a change edits."""
    versions = [(read(old), read(new)) for old, new in pairs]
    everything = (item for pair in versions for tests in pair for item in tests.items)
    asserting = (item.reach for item in everything if item.form is Form.ASSERTION)
    helpers = {reach.function for reach in asserting if not reach.is_marked_test}
    grouped = [(_by_test(old, helpers), _by_test(new, helpers)) for old, new in versions]
    had, has = (
        Counter(item.key for pair in grouped for test in pair[n].values() for item in _live(test))
        for n in (0, 1)
    )
    lost = had - has
    rehoused = {item.key for old, new in grouped for item in _in_new_tests(old, new)}
    for (_, source), (_, tests), (old, new) in zip(pairs, versions, grouped, strict=True):
        split_off = {literals(item.code) for item in _in_new_tests(old, new)} - {frozenset()}
        for test, before in old.items():
            if source is None or test not in tests.names:
                continue  # a whole test that is gone is the guard's to judge
            was, now = _live(before), new.get(test, [])
            yield from _lapsed(was, now)
            gone, fresh = _without(was, now), _without(_live(now), was)
            edited = [each for each in gone if each.key in lost or each.key not in rehoused]
            yield from _loosened(edited, fresh, source.language)
            gone = [e for e in gone if e.key in lost and literals(e.code) not in split_off]
            yield from _dropped(gone, fresh, source.language)


def _in_new_tests(old: dict[str, list[Item]], new: dict[str, list[Item]]) -> list[Item]:
    return [item for test in new.keys() - old.keys() for item in _live(new[test])]


def _by_test(tests: Tests, helpers: set[str]) -> dict[str, list[Item]]:
    found: dict[str, list[Item]] = defaultdict(list)
    for item in tests.items:
        asserts = item.callee in helpers or _SOUNDS_LIKE_HELPER.match(item.callee)
        test = found[item.reach.test]
        is_double = test and test[-1].key == item.key and test[-1].next_line == item.place.line
        if (item.form is not Form.CALL or asserts) and not is_double:
            test.append(item)
    return found


def _live(items: Iterable[Item]) -> list[Item]:
    return [each for each in items if not each.reach.lapse]


def _without(items: list[Item], others: list[Item]) -> list[Item]:
    left, found = Counter(each.key for each in others), []
    for item in items:
        left[item.key] -= 1
        if left[item.key] < 0:
            found.append(item)
    return found


def _lapsed(was: list[Item], now: list[Item]) -> Iterator[tuple[Kind, Place]]:
    missing = {each.key for each in _without(was, _live(now))}
    for item in now:
        if item.reach.lapse and item.key in missing:
            yield item.reach.lapse, item.place
    before = _easiest_to_reach(was)
    for key, item in _easiest_to_reach(_live(now)).items():
        if key in before and item.reach.conditions > before[key].reach.conditions:
            yield Kind.ASSERTION_UNREACHABLE, item.place


def _easiest_to_reach(items: list[Item]) -> dict[str, Item]:
    ordered = sorted(items, key=lambda each: -each.reach.conditions)
    return {each.key: each for each in ordered if each.form is not Form.ROW}


def _loosened(
    gone: list[Item], fresh: list[Item], language: Language
) -> Iterator[tuple[Kind, Place]]:
    """Each assertion that went is compared with the new one that is most like it."""
    if any(each.form is Form.CALL for each in fresh):
        return  # a helper may assert the rest
    was, now = ([e for e in each if e.form is Form.ASSERTION] for each in (gone, fresh))
    had, has = (sum(strength(e.code, language) == EXACT for e in each) for each in (was, now))
    edits = [(_words(each), each) for each in now[:_MOST_EDITS]]
    for old in was[: len(edits)]:
        words = _words(old)
        best = max(edits, key=lambda edit: len(edit[0] & words) / len(edit[0] | words))
        edits.remove(best)
        new = best[1]
        is_weaker = has < had and is_weaker_kind(old.code, new.code, language)
        if is_weaker or allows_more(old.code, new.code, language):
            yield Kind.ASSERTION_LOOSENED, new.place


def _words(item: Item) -> set[str]:
    return set(re.findall(r"\w+", item.code))


def _dropped(
    gone: list[Item], fresh: list[Item], language: Language
) -> Iterator[tuple[Kind, Place]]:
    """Several may become one: a helper's call, a loop, or a comparison of a whole value."""
    longest = max((len(each.key) for each in gone), default=0)
    are_merged = any(
        each.form is Form.CALL
        or (each.form is Form.ASSERTION and each.reach.is_repeated)
        or (
            (len(each.key) > longest or _compares_whole(each, gone))
            and strength(each.code, language) == EXACT
        )
        for each in fresh
    )
    if len(gone) > len(fresh) and not are_merged:
        edited = {literals(each.code) for each in fresh}
        unmatched = [each for each in gone if literals(each.code) not in edited] or gone
        yield Kind.ASSERTION_DROPPED, unmatched[-1].place


def _compares_whole(fresh: Item, gone: list[Item]) -> bool:
    """It compares all of a list whose length and elements were compared one by one."""
    wholes = set(_WHOLE.findall(without_literals(fresh.code)))
    return any(each.reach.is_repeated for each in gone) and all(
        wholes.intersection(map("".join, _PART.findall(each.code))) for each in gone
    )
