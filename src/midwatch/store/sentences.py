"""The SQL functions of migration 9, which turn the sentences of format 6 into findings.

This is part of a migration, so it names no record and never changes.
"""

import json
import re
import sqlite3
from typing import Any

_Json = dict[str, Any]
_APPROVED = "Approved by the operator: "
_NOTES = {
    "Flaky": ("flaky", "checks"),
    "Failing as before": ("failing_as_before", "checks"),
    "New tests that pass even": ("new_tests_pass_alone", "guard"),
    "The new tests could not": ("new_tests_inconclusive", "guard"),
    "Checked together": ("checked_together", "queue"),
}
_SECTIONS = {
    "Its edits to tests and checks": "test_edits",
    "Its edits to the source": "source_edits",
    "The checks, with the original tests and settings put back": "original_runs",
}
_REFUSALS = {
    "failed": ("checks_failed", "checks", "runs"),
    "inconclusive": ("checks_inconclusive", "checks", "runs"),
    "conflict": ("merge_conflict", "merge", "conflicts"),
    "revise": ("review_refused", "review", "review"),
}


def register(db: sqlite3.Connection) -> None:
    for function in (typed_verdict, typed_holds, typed_remarks, typed_hold, moved_branch):
        db.create_function(function.__name__, -1, function)


def typed_verdict(stored: str | None, remarks: str) -> str | None:
    if stored is None:
        return None
    old = json.loads(stored)
    holds, flags, notes = (old.get(key, []) for key in ("findings", "flags", "notes"))
    evidence, findings = old.get("evidence", ""), []
    if old["ruling"] in _REFUSALS:
        kind, gate, subject = _REFUSALS[old["ruling"]]
        sections = [{"subject": subject, "text": evidence}] if evidence else []
        findings.append(_finding(old["reason"], "refuse", kind, gate) | {"evidence": sections})
    findings += [_finding(text, "flag") for text in flags if text not in holds]
    for number, text in enumerate(holds):
        waiver = "flagged" if text in flags else "approved" if _APPROVED + text in notes else None
        sections = [] if number else _sections(evidence)
        findings.append(_finding(text, "hold") | {"waiver": waiver, "evidence": sections})
    for text in notes:
        if text in json.loads(remarks):
            findings.append(_remark(text))
        elif text.removeprefix(_APPROVED) not in holds:
            findings.append(_note(text, old["reason"]))
    kept = {key: old[key] for key in ("ruling", "checks", "checked", "proof") if key in old}
    if old.get("excused") and not any(each["gate"] == "checks" for each in findings):
        findings.append(_finding("A check failed, and was excused.", "note", "flaky", "checks"))
    return json.dumps(kept | {"findings": findings})


def typed_holds(stored: str) -> str:
    return json.dumps([_finding(text, "hold") for text in json.loads(stored)])


def typed_remarks(stored: str) -> str:
    return json.dumps([_remark(text) for text in json.loads(stored)])


def typed_hold(verdict: str, summary: str | None) -> str:
    holds = [each for each in json.loads(verdict)["findings"] if each["effect"] == "hold"]
    return json.dumps({"findings": holds, "worker_says": summary or ""})


def moved_branch(question: str) -> str:
    moved = re.match(r"Someone moved \S+ from (\w+) to (\w+)", question)
    return f"{moved[1]} {moved[2]}" if moved else ""


def _finding(text: str, effect: str, kind: str = "recorded", gate: str = "guard") -> _Json:
    return {"kind": kind, "effect": effect, "gate": gate, "text": text}


def _remark(text: str) -> _Json:
    return _finding(text, "note", gate="lanes" if text.startswith("Lane ") else "review")


def _note(text: str, reason: str) -> _Json:
    known = next((named for start, named in _NOTES.items() if text.startswith(start)), ())
    note = _finding(text, "note", *known)
    if note["kind"] == "failing_as_before":
        failures = re.search(r"but for ([\d,]+) failure", reason)
        note["tests"] = {"total": int(failures[1].replace(",", "")) if failures else 0}
    return note


def _sections(evidence: str) -> list[_Json]:
    """A patch has no blank line, so a title that comes before the checks' output is real."""
    found, rest = [], f"\n\n{evidence}"
    for title, subject in _SECTIONS.items():
        if rest.startswith(heading := f"\n\n{title}:\n"):
            rest = rest.removeprefix(heading)
            later = list(_SECTIONS)[list(_SECTIONS).index(title) + 1 :]
            ends = [at for other in later if (at := rest.find(f"\n\n{other}:\n")) >= 0]
            end = min(ends, default=len(rest))
            found.append({"subject": subject, "text": rest[:end]})
            rest = rest[end:]
    return found
