"""The names that a release wrote into its store, its journals and a fleet's tickets still read."""

import msgspec
from released.test_interface import hold, schema_fields

from midwatch.core import records
from midwatch.core.jobs import Halt, Steer
from midwatch.core.observations import Observation
from midwatch.fleet.wire import JobResult, Ticket

STORED = {
    "journal": Observation,
    "request": Steer | Halt,
    "ticket": Ticket,
    "handback": JobResult,
    "goals": records.Goal,
    "tasks": records.Task,
    "turns": records.Turn,
    "checks": records.Check,
    "jobs": records.LiveJob,
    "questions": records.Question,
    "notifications": records.Notification,
    "revisions": records.Revised,
    "candidates": records.Candidate,
    "drops": records.Drop,
    "experiments": records.Experiment,
    "feedback": records.Feedback,
    "notes": records.LearnedNote,
    "passages": records.Passage,
}


def test_fields_tags_and_enum_values():
    schemas = {place: msgspec.json.schema(record) for place, record in STORED.items()}
    found = (pair for at, schema in schemas.items() for pair in schema_fields(at, schema, schema))
    hold("stored", found)
