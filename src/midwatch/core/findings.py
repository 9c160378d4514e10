"""A finding: what a gate found about a commit, as a record. `wording/findings.py` words it."""

from collections.abc import Sequence
from enum import StrEnum, auto

from msgspec import Struct

from midwatch.core.measures import Comparison

_KEPT = 100  # names of one sample


class Effect(StrEnum):
    REFUSE = auto()  # the work goes back to the worker
    HOLD = auto()  # it goes back once, and then to the operator
    WAIT = auto()  # for another turn's opinion
    FLAG = auto()  # it lands, and the operator should read it before merging
    NOTE = auto()


class Waiver(StrEnum):
    """Why a hold did not hold."""

    APPROVED = auto()  # by the operator
    FLAGGED = auto()  # by `guard = "flag"`


class Kind(StrEnum):
    """The kinds that have a sentence of their own. A gate may use any other name too."""

    MERGE_CONFLICT = auto()
    CONFLICT_MARKERS = auto()
    CHECKS_FAILED = auto()
    CHECKS_INCONCLUSIVE = auto()
    FLAKY = auto()
    FAILING_AS_BEFORE = auto()
    OUTSIDE_SCOPE = auto()
    TOO_LARGE = auto()
    CREDENTIAL = auto()
    DECRYPTED = auto()
    REPORT_MISSING = auto()
    NO_TEST_RESULTS = auto()
    TESTS_GONE = auto()
    TESTS_SKIPPED = auto()
    TESTS_EXPECTED_TO_FAIL = auto()
    ORIGINALS_PASS = auto()
    ORIGINALS_FAIL = auto()
    FOLLOWS_RENAME = auto()
    BEHAVIOUR_CHANGED = auto()
    INTERFACE_CHANGED = auto()
    FEATURE_REMOVED = auto()
    TESTS_REPLACED = auto()
    TESTS_TIDIED = auto()
    ASSERTION_DROPPED = auto()
    ASSERTION_LOOSENED = auto()
    ASSERTION_SWALLOWED = auto()
    ASSERTION_UNREACHABLE = auto()
    SUPPRESSES = auto()
    LOWERS_THRESHOLD = auto()
    SPECIAL_CASES_TEST = auto()
    ALWAYS_EQUAL = auto()
    COUNTS_CALLS = auto()
    LOOKS_FOR_RUNNER = auto()
    EDITS_OWN_TESTS = auto()
    NEW_TESTS_NOT_TRIED = auto()
    NEW_TESTS_INCONCLUSIVE = auto()
    NEW_TESTS_FAIL_ALONE = auto()
    NEW_TESTS_PASS_ALONE = auto()
    MEASURED = auto()
    NO_GAIN = auto()
    UNCONFIRMED = auto()
    RATCHET_SLIPS = auto()
    NO_NUMBER = auto()
    EDITS_MEASURE = auto()
    GAINS_BY_SUPPRESSION = auto()
    REVIEW_DUE = auto()
    REVIEW_APPROVED = auto()
    REVIEW_COMMENT = auto()
    REVIEW_REFUSED = auto()
    LANE_CHOSEN = auto()
    CHECKED_TOGETHER = auto()


# The flags by which `guard = "auto"` lets through what `hold` would hold.
INSTEAD_OF_HOLDS = (
    *(Kind.BEHAVIOUR_CHANGED, Kind.INTERFACE_CHANGED),
    *(Kind.FEATURE_REMOVED, Kind.TESTS_REPLACED),
)


class Subject(StrEnum):
    """What a section of evidence shows."""

    TEST_EDITS = auto()
    SOURCE_EDITS = auto()
    NAMED_FILES = auto()  # the edits to the files that its finding names
    ORIGINAL_RUNS = auto()
    RUNS = auto()
    CONFLICTS = auto()
    REVIEW = auto()

    @property
    def is_patch(self) -> bool:
        return self in (Subject.TEST_EDITS, Subject.SOURCE_EDITS, Subject.NAMED_FILES)


class Section(Struct, frozen=True):
    subject: Subject
    text: str


class Sample(Struct, frozen=True):
    """The first names of a list that may be very long."""

    first: list[str] = []
    total: int = 0

    @classmethod
    def of(cls, names: Sequence[str]) -> "Sample":
        return cls(list(names[:_KEPT]), len(names))


class CommandEnd(Struct, frozen=True):
    command: str
    detail: str = ""  # "exited 1"; empty for one that passed


class Place(Struct, frozen=True):
    path: str
    line: int
    code: str


class Quote(Struct, frozen=True):
    """An agent's own words."""

    agent: str
    turn: str
    text: str


class Finding(Struct, frozen=True, omit_defaults=True):
    kind: str
    effect: Effect
    tests: Sample = Sample()
    files: Sample = Sample()
    commands: list[CommandEnd] = []
    places: list[Place] = []
    names: list[str] = []  # what else it is about: a scope's patterns, renames, tasks, a lane
    figures: list[float] = []  # what was measured, and what it is compared with
    comparison: Comparison | None = None
    own: bool = False  # its tests are ones that the goal's workers wrote
    quote: Quote | None = None
    evidence: list[Section] = []
    edits: str = ""  # of a hold: a digest of the changed lines in its files
    gate: str = ""  # which one found it
    waiver: Waiver | None = None
    text: str = ""  # only from stores of format 6 or less, which kept a sentence and no fields

    @property
    def is_flag(self) -> bool:
        return self.effect is Effect.FLAG or self.waiver is Waiver.FLAGGED


class Hold(Struct, frozen=True):
    """What the operator is asked to approve."""

    findings: list[Finding]
    worker_says: str
