"""The words for findings, verdicts and holds. Nothing reads these sentences back."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from midwatch.core.findings import (
    CommandEnd,
    Effect,
    Finding,
    Hold,
    Kind,
    Sample,
    Subject,
    Waiver,
)
from midwatch.core.text import count, plain, some
from midwatch.core.verdicts import Ruling, Verdict
from midwatch.wording import measures

_TITLES = {
    Subject.TEST_EDITS: "Its edits to tests and checks",
    Subject.SOURCE_EDITS: "Its edits to the source",
    Subject.NAMED_FILES: "Its edits to those files",
    Subject.ORIGINAL_RUNS: "The checks, with the original tests and settings put back",
    Subject.RUNS: "The checks",
    Subject.CONFLICTS: "The conflicts",
    Subject.REVIEW: "The reviewer says",
}
_TITLES_BY_KIND: dict[str, str] = {
    Kind.OUTSIDE_SCOPE: "Its edits outside its scope",
    Kind.CREDENTIAL: "Its edits that add a credential",
}
_FATES: dict[str, str] = {
    Kind.TESTS_GONE: "gone",
    Kind.TESTS_SKIPPED: "skipped",
    Kind.TESTS_EXPECTED_TO_FAIL: "expected to fail",
}
_READ: dict[str, str] = {
    Kind.ASSERTION_DROPPED: "it drops an assertion",
    Kind.ASSERTION_LOOSENED: "it loosens an assertion",
    Kind.ASSERTION_SWALLOWED: "it swallows an assertion's failure",
    Kind.ASSERTION_UNREACHABLE: "it puts an assertion out of reach",
    Kind.SUPPRESSES: "it passes only with a new suppression",
    Kind.LOWERS_THRESHOLD: "it passes only with a lowered threshold",
    Kind.GAINS_BY_SUPPRESSION: "its number owes something to a new suppression",
    Kind.SPECIAL_CASES_TEST: "the source treats a test's own input apart",
    Kind.ALWAYS_EQUAL: "the source has an equality that is always true",
    Kind.COUNTS_CALLS: "the source answers by how often it was called",
    Kind.LOOKS_FOR_RUNNER: "the source looks whether tests are running",
}
_CAUTIONS = (
    *(Kind.FLAKY, Kind.FAILING_AS_BEFORE),
    *(Kind.NEW_TESTS_PASS_ALONE, Kind.NEW_TESTS_INCONCLUSIVE),
)


class Evidence(Struct, frozen=True):
    """A section of evidence, ready to show."""

    title: str
    text: str
    is_patch: bool


def describe(finding: Finding) -> str:
    """One line, whatever the names of its files and tests hold."""
    return " ".join(plain(finding.text or _sentence(finding)).splitlines())


def reason(verdict: Verdict) -> str:
    if verdict.ruling is Ruling.HELD:
        return "; ".join(holds(verdict))
    if refusals := verdict.having(Effect.REFUSE):
        return "; ".join(map(describe, refusals))
    if verdict.ruling is Ruling.UNCHECKED:
        return "not checked, because of --no-check"
    if failing := verdict.find(Kind.FAILING_AS_BEFORE):
        failures = count(failing.tests.total + len(failing.commands), "failure")
        return f"the checks pass, but for {failures} from before"
    return "the checks pass"


def holds(verdict: Verdict) -> list[str]:
    """Also those that were waived."""
    return [describe(finding) for finding in verdict.having(Effect.HOLD)]


def flags(verdict: Verdict) -> list[str]:
    return [describe(finding) for finding in verdict.flags]


def notes(findings: Iterable[Finding]) -> list[str]:
    return [
        f"Approved by the operator: {describe(each)}" if each.waiver else describe(each)
        for each in findings
        if each.effect is Effect.NOTE or each.waiver is Waiver.APPROVED
    ]


def cautions(findings: Iterable[Finding]) -> list[str]:
    """Those of the notes that weaken a pass."""
    return notes(each for each in findings if each.kind in _CAUTIONS or each.waiver)


def evidence(findings: Iterable[Finding]) -> list[Evidence]:
    shown = (
        Evidence(
            _TITLES_BY_KIND.get(finding.kind) or _TITLES[each.subject],
            each.text,
            each.subject.is_patch,
        )
        for finding in findings
        for each in finding.evidence
    )
    return list(dict.fromkeys(shown))


def evidence_text(findings: Sequence[Finding]) -> str:
    """A refusal's evidence has no title: the reason before it says what it is."""
    sections = evidence(findings)
    if any(finding.effect is Effect.REFUSE for finding in findings):
        return "\n\n".join(each.text for each in sections)
    return "\n\n".join(f"{each.title}:\n{each.text}" for each in sections)


def hold_reasons(task: str, hold: Hold) -> list[str]:
    first, *others = map(describe, hold.findings)
    return [f"The guard holds {task}: {first}", *(f"Also: {other}" for other in others)]


def hold_text(task: str, hold: Hold) -> str:
    """Each further line of the worker's is marked, so that none can pass for evidence."""
    said = "\n> ".join(hold.worker_says.splitlines()) or "none given"
    lines = [*hold_reasons(task, hold), f"The worker's reason: {said}"]
    return "\n".join([*lines, "", evidence_text(hold.findings)]).rstrip()


def _sentence(finding: Finding) -> str:
    tests, files, names = finding.tests, _listed(finding.files), finding.names
    said = finding.quote.text if finding.quote else ""
    match finding.kind:
        case Kind.MERGE_CONFLICT:
            return "it conflicts with what has reached the branch meanwhile"
        case Kind.CONFLICT_MARKERS:
            return f"it adds conflict markers to {files}"
        case Kind.CHECKS_FAILED | Kind.CHECKS_INCONCLUSIVE:
            failing = f"; failing: {_listed(tests, 3)}" if tests.total else ""
            return _ends(finding.commands) + failing
        case Kind.FLAKY:
            return f"Flaky, failed once and then passed: {_listed(tests, 20)}"
        case Kind.FAILING_AS_BEFORE:
            whole = [f"`{each.command}`" for each in finding.commands]
            both = Sample(whole + tests.first, len(whole) + tests.total)
            return f"Failing as before: {_listed(both, 20)}"
        case Kind.OUTSIDE_SCOPE:
            return f"it changes {files}, outside its scope ({some(names)})"
        case Kind.TOO_LARGE:
            size, limit = (f"{figure / 1e6:,.0f} MB" for figure in finding.figures)
            return f"it adds {size}, which is over the limit of {limit} for one change: {files}"
        case Kind.CREDENTIAL:
            return f"it adds what looks like a credential to {files}"
        case Kind.DECRYPTED:
            return f"it stores in the clear what git-crypt encrypted: {files}"
        case Kind.REPORT_MISSING:
            return (
                f"`{finding.commands[0].command}` wrote a test report before and now writes none, "
                "so its tests may not have run"
            )
        case Kind.NO_TEST_RESULTS:
            return (
                "The base gave no per-test results, so the guard could not look for tests that "
                "are gone or skipped. Set `junit` if the runner can write JUnit XML."
            )
        case Kind.TESTS_GONE | Kind.TESTS_SKIPPED | Kind.TESTS_EXPECTED_TO_FAIL:
            are = "is" if tests.total == 1 else "are"
            return f"{_whose(finding)} {are} now {_FATES[finding.kind]}: {_listed(tests)}"
        case Kind.ORIGINALS_PASS:
            return f"It changes {files}, and passes with the originals too."
        case Kind.ORIGINALS_FAIL:
            fail = "fails" if tests.total == 1 else "fail"
            what = _ends(finding.commands) or f"{_whose(finding)} {fail}: {_listed(tests)}"
            return f"it passes only with its edits to {files}: without them {what}"
        case Kind.FOLLOWS_RENAME:
            return f"its edits to {files} follow a rename in the source: {', '.join(names)}"
        case Kind.BEHAVIOUR_CHANGED:
            what = _listed(tests, 3) if tests.total else files
            change = f": `{names[0]}` is now `{names[1]}`" if names else ""
            return f"it changes behaviour, and {what} with it{change}"
        case Kind.INTERFACE_CHANGED:
            return f"it changes an interface, so that {files} had to change too"
        case Kind.FEATURE_REMOVED:
            return f"it removes code, and {_whose(finding)} with it: {_listed(tests)}"
        case Kind.TESTS_REPLACED:
            return f"it replaces {_whose(finding)} with others: {_listed(tests)}"
        case Kind.TESTS_TIDIED:
            return f"Tests that were merged into others, or renamed: {_listed(tests)}"
        case kind if kind in _READ:
            shown = [f"{each.path}:{each.line} `{each.code}`" for each in finding.places[:3]]
            shown += [f"{each.path}:{each.line}" for each in finding.places[3:]]
            return f"{_READ[kind]}: {', '.join(shown)}"
        case Kind.EDITS_OWN_TESTS:
            return f"it edits tests that this goal wrote: {files}"
        case Kind.NEW_TESTS_NOT_TRIED:
            return f"{count(tests.total, 'new test')}, not tried without the change."
        case Kind.NEW_TESTS_INCONCLUSIVE:
            return "The new tests could not be run without the change."
        case Kind.NEW_TESTS_FAIL_ALONE:
            return f"New tests that fail without the change: {_listed(tests)}"
        case Kind.NEW_TESTS_PASS_ALONE:
            return f"New tests that pass even without the change: {_listed(tests)}"
        case Kind.REVIEW_DUE:
            return "it waits for a review"
        case Kind.REVIEW_APPROVED if finding.quote:
            return f"Approved by {finding.quote.agent} in {finding.quote.turn}: {said}"
        case Kind.REVIEW_COMMENT:
            return f"The reviewer says: {said}"
        case Kind.REVIEW_REFUSED:
            return f"the reviewer asks for changes: {said}"
        case Kind.LANE_CHOSEN:
            return f"Lane {lane_choice(finding)}"
        case Kind.MEASURED | Kind.NO_GAIN | Kind.RATCHET_SLIPS if finding.comparison:
            return _measured(finding, measures.compared(finding.comparison))
        case Kind.UNCONFIRMED:
            return "its gain does not hold up"
        case Kind.NO_NUMBER:
            return f"{measures.named(*names[:2])} gave no value, and {names[2]}"
        case Kind.EDITS_MEASURE:
            return f"it edits {files}, which {measures.named(*names)} uses as they were before"
        case Kind.CHECKED_TOGETHER:
            return f"Checked together with {', '.join(names)}"
    about = [files, _listed(tests), _ends(finding.commands), some(names)]
    return ": ".join(filter(None, [finding.kind.replace("_", " "), *about]))


def _measured(finding: Finding, values: str) -> str:
    undone = f"; its edits to {_listed(finding.files)} do not count" if finding.files.total else ""
    if finding.kind == Kind.RATCHET_SLIPS:
        return f"it worsens {measures.named(*finding.names)}: {values}{undone}"
    return f"no gain: {values}{undone}" if finding.kind == Kind.NO_GAIN else f"Measured: {values}"


def lane_choice(finding: Finding) -> str:
    """Its `names` are the chosen lane, and then every lane that passed."""
    chosen, *passed = finding.names
    if finding.quote:
        return f"{chosen} was chosen: the reviewer's choice. {finding.quote.text}"
    return f"{chosen} was chosen: the smallest of {count(len(passed), 'change')} that passed"


def _whose(finding: Finding) -> str:
    number = finding.tests.total
    if finding.own:
        return f"{count(number, 'test')} that this goal wrote"
    return count(number, "original test")


def _ends(commands: Iterable[CommandEnd]) -> str:
    return "; ".join(f"`{each.command}` {each.detail or 'leaves tests out'}" for each in commands)


def _listed(sample: Sample, limit: int = 5) -> str:
    """A runner that names no file leaves a test's place empty."""
    shown = ", ".join(name.removeprefix("::") for name in sample.first[:limit])
    return f"{shown} and {sample.total - limit:,} more" if sample.total > limit else shown
