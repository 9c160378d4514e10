"""A long night of faults, and its audit. Exits 1 if the audit finds anything."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from soak import audit, breaks, faults
from soak.night import Night
from soak.sides.followed import Followed
from soak.sides.measured import Measured
from soak.sides.outages import Outages
from soak.sides.standing import Standing
from soak.stage import Stage, Stuck
from support import gitea


def parse():
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000, help="at least 10; default 1000")
    parser.add_argument("--kills", type=int, help="of controllers; default as many as tasks")
    parser.add_argument("--seed", type=int, default=1, help="fixes the deeds, not the timing")
    parser.add_argument(
        "--break",
        dest="breaks",
        nargs="+",
        default=[],
        choices=breaks.BREAKS,
        help="damage the night's copy of the product, so that these parts of the audit must fail",
    )
    parser.add_argument("--folder", type=Path, help="an empty one for the logs, which is kept")
    parser.add_argument("--mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.tasks < 10:
        parser.error("--tasks must be at least 10")
    if options.folder and options.folder.exists() and any(options.folder.iterdir()):
        parser.error(f"{options.folder} is not empty")
    return options


def main():
    options = parse()
    if not options.mounts and faults.can_mount(tempfile.gettempdir()):
        again = [sys.executable, "-m", "soak", *sys.argv[1:], "--mounts"]
        os.execvp("unshare", [*faults.IN_NAMESPACE, *again])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stage = Stage((options.folder or Path(tempfile.mkdtemp(prefix="soak-"))).resolve())
    stage.disk.mkdir(parents=True)
    disk = faults.Disk(stage.disk, stage.roomy) if options.mounts else None
    if disk is None:
        print("No mount namespace is allowed here, so the disk is neither filled nor measured.")
    stage.build(options.tasks, options.seed)
    for name in reversed(breaks.BREAKS):  # of two in one place, the first must run first
        if name in options.breaks:
            breaks.apply(stage.product / "midwatch", name)
    kills = options.tasks if options.kills is None else options.kills
    print(f"Seed {options.seed}, in {stage.base}", flush=True)
    clean = False
    try:
        (stage.base / "gitea").mkdir()
        with gitea.running(stage.base / "gitea") as forge:
            given = stage, max(options.tasks // 25, 2), kills // 10, options.seed
            sides = (
                Outages(*given),
                Measured(*given),
                Followed(forge, *given),
                Standing(forge, *given),
            )
            clean = play(Night(stage, disk, sides, kills, options.seed))
    finally:
        while left := stage.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
        if disk and not clean:  # it goes with the namespace
            subprocess.run(["tar", "-cf", "disk.tar", "disk"], cwd=stage.base, check=False)
    if clean and not options.folder:
        if disk:
            subprocess.run(["umount", stage.disk], check=True)
        shutil.rmtree(stage.base)
    return 0 if clean else 1


def play(night):
    began, findings, parts = time.monotonic(), {"unfinished": []}, audit.PARTS
    try:
        night.play()
    except (Stuck, KeyboardInterrupt) as why:
        findings["unfinished"].append(str(why) or "interrupted")
    if not night.samples:
        findings["unfinished"].append("memory and descriptors were never measured")
        parts = [part for part in parts if part not in audit.OF_THE_CALM]
    figures = measure(night) | {"seconds": round(time.monotonic() - began)}
    findings |= {part.__name__: list(part(night)) for part in parts}
    report = {"figures": figures, "findings": findings}
    (night.stage.base / "report.json").write_text(json.dumps(report, indent=1))
    for name, figure in figures.items():
        print(f"{name:18} {figure}")
    for name, found in findings.items():
        print(f"{name:18} {f'FAILED, {len(found)}: {found[0]}' if found else 'ok'}")
    return not any(findings.values())


def measure(night):
    launches = night.stage.launches()
    figures = {
        "landed": night.landed,
        "turns": len(launches),
        "deeds": dict(Counter(deed for _, deed in launches)),
        "controller kills": night.kills,
        **night.done,
        **{f"goal {goal}": side.figures() for goal, side in night.sides.items()},
        "commands": dict(night.operator.commands),
        "disk kB a turn": [round(used / turns / 1e3) for turns, used in audit.disk_growth(night)],
    }
    if night.samples:
        figures["calm landings"] = night.samples[-1].landed - night.samples[0].landed
        figures["memory MB"] = [round(size / 1e6, 1) for size in audit.growth(night, "memory")]
        figures["descriptors"] = audit.growth(night, "descriptors")
    return figures


sys.exit(main())
