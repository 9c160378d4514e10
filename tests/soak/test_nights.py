"""The short form of `make soak`: a sound product passes the audit, and a damaged one fails it."""

import json
import os
import subprocess
import sys

import pytest

from soak import audit, faults
from soak.breaks import BREAKS
from soak.stage import HERE, WORKER_DEEDS
from support import gitea
from support.project import need

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's processes"),
    pytest.mark.real,
]


def night(folder, *options):
    need(str(gitea.PROGRAM))
    argv = [sys.executable, "-m", "soak", "--folder", folder, *options]
    env = os.environ | {"PYTHONPATH": str(HERE.parent)}
    with subprocess.Popen(argv, env=env) as process:
        try:
            process.wait()
        finally:
            process.terminate()  # on which it ends what it has started
    report = json.loads((folder / "report.json").read_text())
    return process.returncode, report["figures"], {k: v for k, v in report["findings"].items() if v}


def test_a_short_night_keeps_every_promise(tmp_path):
    code, figures, findings = night(tmp_path, "--tasks", "20", "--kills", "10")
    assert (code, findings) == (0, {})
    assert figures["controller kills"] == 10 and figures["clock jumps"] >= 2
    assert figures["drops"] >= 1
    assert figures["deeds"].keys() >= {*WORKER_DEEDS, "usage-limit", "outage", "loss", "slip"}
    assert figures["goal f"]["remarks"] and figures["goal f"]["failed checks"]
    assert figures["goal f"]["forge outages"] and figures["goal s"]["merged"] == 2
    assert figures.get("full disks") or not faults.can_mount(tmp_path)


def test_each_part_of_the_audit_notices_its_damage(tmp_path):
    """One damage or fault can keep another from showing, which then gets a night without them."""
    assert BREAKS.keys() == {part.__name__ for part in audit.PARTS}
    unnoticed = BREAKS.keys() - (set() if faults.can_mount(tmp_path) else {"disk"})
    for name in ("together", "the-rest"):
        damage = "--break", *unnoticed
        code, _, findings = night(tmp_path / name, "--tasks", "24", "--kills", "2", *damage)
        assert code == 1 and "unfinished" not in findings
        if not (unnoticed := unnoticed - findings.keys()):
            break
    assert not unnoticed
