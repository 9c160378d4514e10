"""A goal in mid-flight, kept as a release wrote it, and put back into a test's project.

To keep one: `make record-store NAME=...`, or for other code than this checkout's,
`PYTHONPATH=tests python -m support.released FOLDER SOURCE`, where SOURCE is its `src`.
"""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from support.project import Project, wait_for
from support.team import OWN_FILE, checklist, says, team

CHECK = "! grep -s broken t?.txt"
MESSAGE = "Keep it short"
_USAGE = {"input_tokens": 1200, "output_tokens": 80, "cost_usd": 0.25}
_QUESTION = {"text": "Which colour?", "choices": ["red", "blue"]}

# t1 lands, t2 asks, t3 is parked, t4 ends with no controller to see it, and t5 has not begun.
_NIGHT = {
    "t1/1": f"echo Working; {OWN_FILE}; {says('done', summary='Wrote it', usage=_USAGE)}",
    "t2/1": f"{OWN_FILE}; {says('question', question=_QUESTION)}",
    "t3/?": 'echo "broken by $MIDWATCH_TURN" >> t3.txt',
    "t4/1": f"signal begun; await alone; {OWN_FILE}; {says('done', usage=_USAGE)}",
}


# A measured goal `g` at its turn limit, and a standing goal `s` from which a task was dropped.
LEARNED = "The cost is in one file."
LIST = "# Plan\n\nKeep to the house style.\n\n- [ ] One\n- [ ] Two\n"
_EXPERIMENTS = {
    "t1/1": f"echo 80 > cost; {says('done', summary='Cheaper', learned=[LEARNED])}",
    "t2/1": f"echo 140 > cost; {says('done', summary='Dearer')}",
}


def keep(folder, source):
    _keep(folder, source, _fly)
    _keep(folder / "more", source, _measure_and_stand)


def _keep(folder, source, play):
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(scratch).resolve()
        (base / "bin").mkdir()
        program = base / "bin" / "midwatch"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m midwatch "$@"\n')
        program.chmod(0o755)
        project = Project(base, f"{program.parent}:{os.defpath}")
        project.env["PYTHONPATH"] = str(source.resolve())
        try:
            play(project)
            _pack(project, folder)
        finally:
            project.close()


def restore(folder, project):
    """Without its worktrees, as after `gc` or on a CI machine."""
    project.git("fetch", "-q", "--update-head-ok", str(folder / "repo.bundle"), "+refs/*:refs/*")
    project.git("reset", "-q", "--hard")
    for journal in folder.glob("journals/*"):
        place = project.home / "goals/g/jobs" / journal.stem / "journal.jsonl"
        place.parent.mkdir(parents=True)
        place.write_bytes(journal.read_bytes())
    dump = (folder / "store.sql").read_text()
    for placeholder, path in _places(project).items():
        dump = dump.replace(placeholder, path)
    with closing(sqlite3.connect(project.home / "store.db")) as db:
        db.executescript(dump)


def _fly(project):
    team(project, _NIGHT, config="limits.attempts = 2")
    run = project.start(*project.run_args(*checklist(project, 5), "--review", check=CHECK))
    project.await_signal("begun")
    wait_for(lambda: len(project.status()["questions"]) == 2, "t2 and t3 to ask")
    wait_for(lambda: "started" in project.json("show", "g/t4/1")["phases"], "t4 to be seen")
    run.kill()
    run.wait()
    project.midwatch("tell", "g/t5", MESSAGE)
    project.signal("alone")
    wait_for(lambda: not project.processes(), "the keeper to end")


def _measure_and_stand(project):
    project.commit({"cost": "100\n", "bench.sh": "cat cost\n", "list.md": LIST})
    team(project, _EXPERIMENTS)
    project.run("--minimize", "sh bench.sh", "--target", "50", "--max-turns", "2", code=4)
    project.agent('echo done > "${MIDWATCH_TASK##*/}.txt"')
    standing = ("--tasks-from", "cat list.md", "--every", "1s", "--goal", "s", "--check", "true")
    for _ in range(2):
        project.midwatch("run", *standing, "--once")
    project.midwatch("drop", "s/t1")


def _pack(project, folder):
    (folder / "journals").mkdir(parents=True)
    project.git("bundle", "create", str(folder.resolve() / "repo.bundle"), "--glob=refs/*")
    with closing(sqlite3.connect(project.home / "store.db")) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("journal_mode", "application_id", "user_version")
        ]
        dump = "\n".join([*pragmas, *db.iterdump(), ""])
    for placeholder, path in _places(project).items():
        dump = dump.replace(path, placeholder)
    texts = {"store.sql": dump, "launches.json": json.dumps(project.launches) + "\n"}
    for journal in project.home.glob("goals/g/jobs/*/journal.jsonl"):
        lines = journal.read_text().splitlines(keepends=True)
        name = f"journals/{journal.parent.name}.jsonl"
        texts[name] = "".join(_without(str(project.home), line) for line in lines)
    for name, text in texts.items():
        assert str(project.base) not in text and sys.prefix not in text, f"{name} has a path"
        (folder / name).write_text(text)


def _without(home, line):
    """Of the same length, and never filled in again, since the store holds offsets into it."""
    bare = line.replace(home, "@HOME@")
    return bare.replace("{", "{" + " " * (len(line.encode()) - len(bare.encode())), 1)


def _places(project):
    places = {"@REPO@": project.repo, "@HOME@": project.home, "@SCRATCH@": project.scratch}
    return {placeholder: str(path) for placeholder, path in places.items()}


if __name__ == "__main__":
    keep(*map(Path, sys.argv[1:]))
