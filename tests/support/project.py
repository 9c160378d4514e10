"""A user's repository in a scratch home, and Midwatch run on it through the command line."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from midwatch.store.store import opened
from midwatch.system.home import Home

# The agent logs its launch, keeps its brief, and runs the script for that launch.
AGENT = """#!/bin/sh
[ -n "$MIDWATCH_TURN" ] || exit 1  # asked for its version or its login
echo "$MIDWATCH_TURN" >> "$SCRATCH/launches"
line=0  # its own line, since another agent may have added one meanwhile
while read -r logged; do
    line=$((line + 1))
    [ "$logged" != "$MIDWATCH_TURN" ] || n=$line
done < "$SCRATCH/launches"
cp "$MIDWATCH_BRIEF" "$SCRATCH/brief-$n"
result() { printf '%s' "$1" > "$MIDWATCH_RESULT"; }
signal() { : > "$SCRATCH/$1"; }
await() { until [ -e "$SCRATCH/$1" ]; do sleep 0.02; done; }
if [ -e "$SCRATCH/script-$n" ]; then . "$SCRATCH/script-$n"; else . "$SCRATCH/script-last"; fi
"""


def wait_for(condition, what="the condition", seconds=90, pause=0.02):
    """A costly condition is asked less often, which leaves the cores to what it waits for."""
    deadline = (asked := time.monotonic()) + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(max(pause, min(time.monotonic() - asked, 1)))
        asked = time.monotonic()
    return value


def need(program):
    """A program's path. Where it is missing, CI fails and a developer's run skips."""
    return shutil.which(program) or _missing(program)


def need_file(path):
    return path if path.exists() else _missing(path)


def _missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


class Project:
    def __init__(self, base, tools):
        self.base = base
        self.repo = base / "my répo"
        self.home = base / "midwatch hôme"
        self.scratch = base / "scratch"
        for folder in (self.repo, self.scratch, base / "home", base / "tmp"):
            folder.mkdir()
        self.env = {
            "PATH": str(tools),
            "HOME": str(base / "home"),
            "TMPDIR": str(base / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "MIDWATCH_HOME": str(self.home),
            "SCRATCH": str(self.scratch),
            # A project's own pytest would spend a second on loading this suite's plugins.
            "PYTEST_ADDOPTS": "-p no:schemathesis -p no:hypothesispytest -p no:anyio",
        }
        self._started = []
        self.git("init", "-q", "-b", "trunk")
        self.commit({"README.md": "A project\n"})

    # The repository.

    def git(self, *args, cwd=None):
        identity = ("-c", "user.name=Operator", "-c", "user.email=operator@example.com")
        done = subprocess.run(
            ["git", *identity, *args],
            cwd=cwd or self.repo,
            env=self.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-q", "--no-verify", "-m", message)
        return self.git("rev-parse", "HEAD")

    def landed(self, goal="g"):
        """The task of each commit on the goal's branch, oldest first."""
        trailers = "--format=%(trailers:key=Midwatch-Task,valueonly)"
        return self.git("log", "--reverse", trailers, f"midwatch/{goal}").split()

    def on_branch(self, path, goal="g"):
        return self.git("show", f"midwatch/{goal}:{path}")

    # The scripted agent.

    def agent(self, *scripts, config=""):
        """One shell script for each launch; the last repeats. `config` is more TOML.

        A script may call `result JSON`, `signal NAME` and `await NAME`.
        """
        program = self.scratch / "agent"
        program.write_text(AGENT)
        program.chmod(0o755)
        for number, script in enumerate(scripts, len(self.launches) + 1):
            (self.scratch / f"script-{number}").write_text(script + "\n")
        (self.scratch / "script-last").write_text(scripts[-1] + "\n")
        entry = f'[agents.scripted]\nkind = "command"\ncommand = [{json.dumps(str(program))}]\n'
        self.write({"midwatch.toml": f'{config}\n[roles]\nworker = "scripted"\n{entry}'})

    @property
    def launches(self):
        """The turn of each launch, by the agent's own log."""
        return self.lines("launches")

    def lines(self, name):
        path = self.scratch / name
        return path.read_text().splitlines() if path.exists() else []

    def brief(self, launch):
        return (self.scratch / f"brief-{launch}").read_text()

    def signal(self, name):
        (self.scratch / name).touch()

    def await_signal(self, name):
        wait_for((self.scratch / name).exists, f"the signal {name}")

    # Midwatch.

    def start(self, *args, env=None, cwd=None, stdin=subprocess.DEVNULL):
        """Start midwatch. Give the process to `finish`."""
        logs = [self.scratch / f"{stream}-{len(self._started)}" for stream in ("out", "err")]
        with logs[0].open("wb") as out, logs[1].open("wb") as err:
            process = subprocess.Popen(
                ["midwatch", *args],
                cwd=cwd or self.repo,
                env=self.env | (env or {}),
                stdin=stdin,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        process.logs = logs
        self._started.append(process)
        return process

    def finish(self, process, code=0):
        """Wait for it, and insist on the exit code unless that is None."""
        process.wait(timeout=200)
        out, err = (log.read_text() for log in process.logs)
        assert "Traceback" not in err, err
        assert code in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def midwatch(self, *args, code=0, **options):
        return self.finish(self.start(*args, **options), code)

    def run(self, *args, check="true", **options):
        """Run the goal `g`, with one task unless --tasks is given."""
        return self.midwatch(*self.run_args(*args, check=check), **options)

    def run_args(self, *args, check="true"):
        objective = [] if "--tasks" in args else ["Do the work"]
        return ["run", *objective, "--goal", "g", *(["--check", check] if check else []), *args]

    def json(self, *args, **options):
        return json.loads(self.midwatch(*args, "--json", **options).stdout)

    def status(self, goal="g"):
        return self.json("status", goal)["goals"][0]

    def states(self, goal="g"):
        return [task["state"] for task in self.status(goal)["tasks"]]

    def store(self):
        """For `with`."""
        return opened(Home(self.home))

    def running(self, argument):
        """Those with this argument, but for a child that has yet to start its own program."""
        parents = {}
        for process in self.processes():
            with suppress(psutil.Error):
                if argument in process.cmdline():
                    parents[process] = process.ppid()
        pids = {process.pid for process in parents}
        return [process for process, parent in parents.items() if parent not in pids]

    def processes(self):
        """Every live process that this test caused, known by the environment that it inherited."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("SCRATCH") == str(self.scratch):
                    found.append(process)
        return found

    def keeper_of(self, pid):
        """The keeper that holds a process: its nearest ancestor with a job's lock open."""
        for ancestor in psutil.Process(pid).parents():
            if any(Path(file.path).match("jobs/*/lock") for file in ancestor.open_files()):
                return ancestor
        raise AssertionError(f"{pid} has no keeper")

    def close(self):
        for _ in range(100):
            if not (left := self.processes()):
                break
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
        for process in self._started:
            process.wait()
