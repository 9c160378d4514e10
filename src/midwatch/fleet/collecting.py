"""Fetching a job's results from the remote, and deleting its refs there. Every call blocks."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from midwatch.core.failures import Exit, ExitKind
from midwatch.core.jobs import CheckJob, Job, Stop, TurnJob, capture_ref
from midwatch.core.observations import Activity, Captured, Checked, Doing, Exited
from midwatch.core.results import Role
from midwatch.core.verdicts import CheckRun
from midwatch.fleet import mirror
from midwatch.fleet.remote import RefKind, Remote
from midwatch.fleet.wire import JobResult
from midwatch.keeper.check import give_up
from midwatch.keeper.journal import Journal
from midwatch.keeper.order import JobFolder
from midwatch.keeper.turn import not_launched
from midwatch.system import crash
from midwatch.system.home import Home


@dataclass(frozen=True)
class Collector:
    home: Home
    remote: Remote
    job: Job
    offset: int  # how much of the journal the controller has applied

    def collect(self, result: JobResult, stop: Stop) -> None:
        """Afterwards the journal here has its last fact. `stop` is for a job that no node took."""
        with crash.around(crash.Step.COLLECT):
            if result.journal:
                self._finish(result.journal)
            elif not (result.node or result.lost):
                self._untaken(stop)
            elif RefKind.JOURNAL in (
                stored := self._fetch()
            ):  # a silent node may have got that far
                self._finish(self.remote.unwrap(stored[RefKind.JOURNAL]))
            else:
                self._lost(result.node, stored.get(RefKind.CAPTURE))

    @property
    def _folder(self) -> JobFolder:
        return JobFolder(self.home.job(self.job.key))

    def _fetch(self) -> dict[RefKind, str]:
        stored = self.remote.refs_of(self.job.key)
        if left := stored.keys() & {RefKind.CAPTURE, RefKind.JOURNAL}:
            self.remote.take(self.job.key, left)
        return stored

    def _finish(self, journal: bytes) -> None:
        whole = self._folder.path / "whole.jsonl"
        whole.write_bytes(journal)
        if isinstance(last := mirror.last_fact(whole), Captured) and last.commit:
            self._keep(last.commit)
        mirror.complete(self._folder.journal, whole, self.offset)

    def _keep(self, commit: str) -> None:
        assert isinstance(self.job, TurnJob)
        ref = capture_ref(self.job.fence.turn)
        self.remote.repository.keep(ref, commit, self._folder.path / "intent")

    def _untaken(self, stop: Stop) -> None:
        journal = self._journal()
        if isinstance(self.job, TurnJob):
            not_launched(self.job, journal, Exited(Exit(ExitKind.REQUESTED_STOP, stop=stop)))
        else:
            journal.add(Checked(CheckRun([], stopped=True)))
            journal.sync()

    def _lost(self, node: str, commit: str | None) -> None:
        job, tree = self.job, self.remote.repository.tree
        why = f"the node {node} stayed silent" if node else "the Temporal server no longer has it"
        if isinstance(job, CheckJob):
            give_up(job, self._journal(), f"was lost: {why}")
            return
        capture = Captured(None)
        if commit:
            self._keep(commit)
            start = job.launch.work or job.launch.base
            changed, empty = tree(commit) != tree(start), tree(commit) == tree(job.launch.base)
            capture = Captured(commit, tree(commit), changed, empty)
        if job.role is Role.WORKER:
            capture.notes.append("Edits after the last capture stayed on a machine that was lost.")
        self._folder.lost.write_text(job.fence.turn)
        journal = self._journal()
        for fact in (Activity(Doing.NOTICE, why), Exited(Exit(ExitKind.UNKNOWN)), capture):
            journal.add(fact)
        journal.sync(folders=True)

    def _journal(self) -> Journal:
        job = self.job
        fence = job.fence if isinstance(job, TurnJob) else None
        return Journal(self._folder.journal, fence, self.home.bell(job.goal), self.offset)


def sweep(
    home: Home, remote: Remote, goal: str, spared: Collection[str], *, last: bool
) -> Iterator[tuple[str, str]]:
    """Clear the refs of collected jobs. Gives each lost turn that has reported after all.

    Until the `last` sweep, those of a lost turn stay, which tells its node that someone listens.
    """
    done = {}
    for name, stored in remote.refs().items():
        folder = JobFolder(home.job(key := f"{goal}/{name}"))
        if key in spared or (folder.path.exists() and not folder.collected.exists()):
            continue
        if folder.lost.exists() and RefKind.JOURNAL in stored:
            yield folder.lost.read_text(), _keep_late(remote, folder, key, stored)
        elif folder.lost.exists() and not last:
            continue
        done[name] = stored
    remote.clear(done)


def _keep_late(remote: Remote, folder: JobFolder, key: str, stored: dict[RefKind, str]) -> str:
    remote.take(key, stored.keys() & {RefKind.CAPTURE, RefKind.JOURNAL})
    (folder.path / "late.jsonl").write_bytes(remote.unwrap(stored[RefKind.JOURNAL]))
    told = "ignored, its node reported after the turn was lost"
    if commit := stored.get(RefKind.CAPTURE):
        ref = capture_ref(key.replace("/", "/late/", 1))
        ref = remote.repository.keep(ref, commit, folder.path / "intent")
        told += f"; what it left is kept at {ref}"
    return told
