"""`doctor`: testing all that a goal needs, without a turn. One problem does not stop the rest."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum, auto
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from midwatch import __version__
from midwatch.agents import DRIVERS
from midwatch.config import agents
from midwatch.config import file as configuration
from midwatch.config.settings import fleet as fleet_of
from midwatch.config.settings import sandbox as sandbox_of
from midwatch.config.settings import without_agents
from midwatch.core import comparison, durations
from midwatch.core.jobs import Hooks
from midwatch.core.notifications import Note, as_secrets
from midwatch.core.secrets import Masker
from midwatch.core.settings import (
    Agent,
    Confiner,
    Flags,
    Fleet,
    Limits,
    Permissions,
    Preparation,
    Settings,
)
from midwatch.core.text import as_list, count, excerpt, some
from midwatch.core.verdicts import CheckRun, CommandRun, Problem, Status, TestOutcome, transcript
from midwatch.ecosystems import diagnosis
from midwatch.ecosystems.hook_diagnosis import diagnose_hooks
from midwatch.errors import InputError, MidwatchError, describe
from midwatch.git import command as git
from midwatch.git import included
from midwatch.git.checkout import Checkout
from midwatch.git.repository import Repository
from midwatch.keeper.agent_confinement import of_agent
from midwatch.notify import destinations
from midwatch.notify.sender import Sender
from midwatch.operations.starting import fleets, sandboxing, versions
from midwatch.operations.upkeep import measuring, probing, sabotage
from midwatch.operations.upkeep.trial import Trial, trial
from midwatch.store.store import opened
from midwatch.system.home import Home
from midwatch.wording.confinement import describe_confinement


class Level(StrEnum):
    OK = auto()
    WARNING = auto()
    PROBLEM = auto()  # a night could not start


class Diagnostic(Struct, frozen=True):
    topic: str
    level: Level
    text: str
    seconds: float | None = None


class Examination(Struct, frozen=True):
    ok: bool
    findings: list[Diagnostic]


def examine(
    folder: Path, flags: Flags, on_finding: Callable[[Diagnostic], None], *, notify: bool = False
) -> Examination:
    doctor = _Doctor(folder, flags, on_finding)
    doctor.examine(notify)
    return Examination(all(f.level is not Level.PROBLEM for f in doctor.findings), doctor.findings)


def _names(written: str | list[str] | None) -> list[str]:
    return list(dict.fromkeys(as_list(written)))


def _tests_seen(run: CommandRun) -> str:
    if run.tests is None:
        return "no per-test results"
    return count(sum(each is not TestOutcome.BROKEN for each in run.tests.values()), "test")


class _Doctor:
    def __init__(
        self, folder: Path, flags: Flags, on_finding: Callable[[Diagnostic], None]
    ) -> None:
        self._root, self._flags, self._on_finding = folder, flags, on_finding
        self._config = configuration.Config()
        self._secrets = list(git.environment().items())
        self._workers: list[Agent] = []
        self.findings: list[Diagnostic] = []

    def examine(self, notify: bool) -> None:
        checkout = head = home = None
        with self._catching("git"):
            checkout = Checkout.find(self._root)
            self._root, head = checkout.root, checkout.resolve("HEAD")[0]
            self._say("git", Level.OK, f"{checkout.git_version()}, at commit {head[:8]}")
            if left_out := [p for p in checkout.uncommitted() if p != configuration.NAME]:
                told = f"uncommitted changes are left out: {some(left_out)}"
                self._say("git", Level.WARNING, told)
        with self._catching("config"):
            self._config = configuration.load(self._root)
            self._secrets += self._config.variables
        if any(finding.topic == "config" for finding in self.findings):
            self._say("config", Level.WARNING, "what follows is without your configuration")
        with self._catching("store"):
            home = self._store(checkout)
        with self._catching("disk"):
            self._disk([*([home.path] if home else []), self._root])
        with self._catching("notify"):
            self._notify(send=notify)
        with self._catching("sandbox"):
            self._sandbox()
        self._team()
        if checkout and head and (fleet := fleet_of(self._config)):
            with self._catching("remote"):
                self._say("remote", Level.OK, fleets.try_remote(checkout, fleet, head))
            with self._catching("fleet"):
                self._fleet(fleet, home)
        if checkout and head:
            with self._catching("signing"):
                self._signing(Repository(checkout.git_dir), head)
            with self._catching("check"), ExitStack() as stack:
                if home is None:
                    home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve())
                self._rehearse(home, checkout, head)

    @contextmanager
    def _catching(self, topic: str, level: Level = Level.PROBLEM) -> Iterator[None]:
        try:
            yield
        except (MidwatchError, OSError) as error:
            self._say(topic, level, describe(error))

    def _say(self, topic: str, level: Level, text: str, seconds: float | None = None) -> None:
        self.findings.append(Diagnostic(topic, level, Masker(self._secrets).text(text), seconds))
        self._on_finding(self.findings[-1])

    def _store(self, checkout: Checkout | None) -> Home:
        home = Home.find()
        home.create()
        tempfile.TemporaryFile(dir=home.path).close()
        with opened(home) as store:
            if damage := store.damage():
                raise InputError(f"{home.store} is damaged: {some(damage, 3)}")
            self._say("store", Level.OK, f"{home.path}, {count(store.goals.total(), 'goal')}")
            unfinished = store.goals.unfinished_in(str(checkout.git_dir)) if checkout else []
        # Without its confirmation, whose command an agent could otherwise get from here.
        measures = [goal.flags.measure for goal in unfinished if goal.flags.measure]
        if measures and not self._flags.measure:
            self._flags = replace(self._flags, measure=measures[-1])
        return home

    def _disk(self, places: list[Path]) -> None:
        wanted = self._config.limits.min_free_mb
        wanted = Limits().min_free_mb if wanted is None else wanted
        free, place = min((shutil.disk_usage(place).free, place) for place in places)
        if free < wanted * 10**6:
            raise InputError(
                f"{free // 10**6:,} MB free for {place}, and no turn starts under {wanted:,} MB. "
                "Free some space (`midwatch gc` may help), or lower `limits.min_free_mb`."
            )
        self._say("disk", Level.OK, f"{free / 1e9:,.1f} GB free")

    def _notify(self, *, send: bool) -> None:
        listed = destinations.listed(self._config)
        self._secrets += as_secrets(listed)
        destinations.validate(listed)
        if send and not listed:
            raise InputError('No URL is set. Add one, such as notify = "ntfy://TOPIC".')
        note = Note("Midwatch: a test", "Notifications arrive here.")
        senders = [Sender([each.url], note) if send else None for each in listed]
        for each, sender in zip(listed, senders, strict=True):
            if sender is None:
                self._say("notify", Level.OK, f"{each.name} is valid; --notify sends a test")
            elif fault := sender.result()[0]:
                self._say("notify", Level.PROBLEM, f"could not send to {each.name}: {fault}")
            else:
                self._say("notify", Level.OK, f"sent a test to {each.name}")

    def _confined(self) -> Preparation:
        """Only the part of the settings that decides confinement."""
        wrapper = agents.words(self._config.wrapper, "wrapper")
        return Preparation(wrapper=wrapper, sandbox=sandbox_of(self._config))

    def _sandbox(self) -> None:
        preparation = self._confined()
        warnings = sandboxing.warnings(Settings([], [], preparation))
        for warning in warnings:
            self._say("sandbox", Level.WARNING, warning)
        if not warnings:
            inside = describe_confinement(sandboxing.general(preparation))
            self._say("sandbox", Level.OK, f"`setup`, hooks and checks: {inside}")

    def _team(self) -> None:
        """A night can start without a leader or a reviewer, so their faults are only warnings."""
        config, workers = self._config, list[str]()
        for names in [[name] for name in _names(self._flags.agent or config.roles.worker)] or [[]]:
            with self._catching("agent"):
                [agent] = agents.choose(config, names, self._root)
                workers.append(agent.name)
                self._workers.append(agent)
                self._agent(agent, Level.PROBLEM)
        if self._flags.agent or not workers:
            return
        leaders = _names(config.roles.leader) or workers
        reviewers = _names(config.roles.reviewer) or _names([*workers, *config.agents])
        for name in _names([*leaders, *reviewers]):
            if name not in workers:
                with self._catching("agent", Level.WARNING):
                    self._agent(agents.choose(config, [name], self._root)[0], Level.WARNING)
        told = (
            f"workers {', then '.join(workers)}, {config.workers} at once; with --plan, leader "
            f"{', then '.join(leaders)}; with --review, reviewer {' or '.join(reviewers)}"
        )
        self._say("team", Level.OK, told)

    def _fleet(self, fleet: Fleet, home: Home | None) -> None:
        nodes, work = fleets.nodes(fleet), fleets.work_by_node(home) if home else {}
        from midwatch.fleet import server, wire

        for node in nodes:
            offers = f"{count(node.slots, 'slot')}, for {', '.join(node.offers)}"
            offers += f"; runs {some(work.get(node.name, ['none of your jobs']))}"
            fits = node.version == __version__
            told = f"{node.name}: {offers if fits else f'runs {node.version}, so it gets no job'}"
            self._say("node", Level.OK if fits else Level.WARNING, told)
        needs = [wire.CHECKS, *map(wire.offer_of, self._workers)]
        for why in dict.fromkeys(filter(None, (server.why_untaken(nodes, n) for n in needs))):
            self._say("fleet", Level.PROBLEM, why)

    def _agent(self, agent: Agent, if_logged_out: Level) -> None:
        if self._config.fleet:
            return  # its programs and logins are those of the nodes
        driver = DRIVERS[agent.kind]
        limit = min(probing.TIME_LIMIT, self._config.limits.turn_time or probing.TIME_LIMIT)
        env = probing.environment({**self._config.envs.get(agent.name, {}), **driver.env})
        how = agent, env, self._root, limit
        version = probing.version(*how) or f"{agent.command[0]} (not started)"
        confinement = sandboxing.describe_agent(agent, self._confined())
        self._say("agent", Level.OK, f"{agent.name}: {version}; {confinement}")
        if old := versions.too_old(agent, version):
            self._say("agent", Level.WARNING, old)
        if driver.login_args:
            with self._catching("login", Level.WARNING):  # another version may answer otherwise
                login = probing.login(*how)
                level = Level.OK if login.ok else if_logged_out
                self._say("login", level, f"{agent.name}: {login.detail}")

    def _rehearse(self, home: Home, checkout: Checkout, head: str) -> None:
        settings, detected = without_agents(self._config, self._flags, checkout, head)
        copied = included.find(self._root, settings.preparation.include)
        self._secrets += included.variables(self._root, copied)
        if detected:
            self._say("config", Level.OK, f"no check is set; detected {detected.project}")
        if settings.preparation.include:
            level = Level.OK if copied else Level.WARNING
            self._say("include", level, some(copied) or "no ignored file matches `include`")
        with trial(home, checkout, settings, self._config.envs) as tried:
            seconds, runs = tried.check(head)
            if self._report_runs(settings, seconds, runs):
                self._hooks(tried, head)
                self._through_agents(tried, head, runs)
                self._guards(settings, runs)
                self._break_source(tried, head, runs)
            if seconds and runs[0].problem is not Problem.SETUP:
                self._measures(tried, head)

    def _measures(self, tried: Trial, head: str) -> None:
        for measure in tried.settings.measures:
            with self._catching("measure"):
                text, is_coarse, seconds = measuring.try_measure(tried, head, measure)
                self._say("measure", Level.WARNING if is_coarse else Level.OK, text, seconds)

    def _report_runs(self, settings: Settings, seconds: float, runs: list[CommandRun]) -> bool:
        """Says whether the checks could run."""
        setup = settings.preparation.setup
        if setup and runs[0].problem is Problem.SETUP:
            fault = diagnosis.fault_of(replace(runs[0], command=setup), settings, self._root)
            assert fault
            self._say("setup", Level.PROBLEM, fault.text, seconds)
            return False
        if not seconds:
            self._say("setup", Level.PROBLEM, f"a fresh worktree {runs[0].detail}")
            return False
        made = f"a fresh worktree{f' and `{setup}`' if setup else ''}"
        self._say("setup", Level.OK, f"{made} took {durations.show(seconds)}", seconds)
        faults = [diagnosis.fault_of(run, settings, self._root) for run in runs]
        for run, fault in zip(runs, faults, strict=True):
            tests = _tests_seen(run)
            said = f"`{run.command}` {run.detail} in {durations.show(run.seconds)}, {tests}"
            level = Level.OK if run.status is Status.PASSED else Level.WARNING
            if fault:
                level, said = Level.PROBLEM, fault.text
            elif level is Level.WARNING and not run.failing:
                said = "\n".join([said, *run.output.strip().splitlines()[-5:]])
            self._say("check", level, said, run.seconds)
        if any(faults):
            return False
        empty = diagnosis.no_test_ran(runs)
        for warning in diagnosis.warnings(runs, settings, self._root):
            is_problem = empty and warning.startswith(empty)
            self._say("check", Level.PROBLEM if is_problem else Level.WARNING, warning)
        return not empty

    def _signing(self, repository: Repository, head: str) -> None:
        if repository.signs:
            repository.commit(repository.tree(head), [head], "A trial", remedy="try again")
            self._say("signing", Level.OK, "commits can be signed")

    def _hooks(self, tried: Trial, head: str) -> None:
        repository = Repository(tried.checkout.git_dir)
        if not (tried.settings.hooks and (folder := repository.commit_hooks(self._root))):
            return
        hooks = Hooks(str(folder), *repository.last_change(head))
        run = CheckRun(tried.check(head, hooks=hooks).runs)
        fault, remarks = diagnose_hooks(run, folder, f"midwatch/{tried.name}", self._root)
        level = Level.PROBLEM if fault else Level.WARNING if remarks else Level.OK
        self._say("hooks", level, fault or "".join(remarks) or "they pass in a fresh worktree")

    def _through_agents(self, tried: Trial, head: str, runs: list[CommandRun]) -> None:
        """A worker that cannot run the checks works blind."""
        preparation = tried.settings.preparation
        for agent in () if self._config.fleet else self._workers:
            own = of_agent(agent, preparation.sandbox, sandboxing.general(preparation))
            if own.by is not Confiner.AGENT or agent.permissions is not Permissions.WORKSPACE:
                continue
            pairs = zip(runs, tried.check(head, through=agent).runs, strict=True)
            worse = [now for was, now in pairs if was.status is Status.PASSED is not now.status]
            if not worse:
                self._say("sandbox", Level.OK, f"the checks do the same in {agent.name}'s own")
                continue
            needs = (
                f"List {worse[0].forbidden} in `sandbox.write`, or set"
                if worse[0].forbidden
                else "Set"
            )
            told = (
                f"in {agent.name}'s own sandbox:\n{excerpt(transcript(worse[:1]), 1_500)}\n{needs} "
                f'permissions = "full" under [agents.{agent.name}] to give it Midwatch\'s instead.'
            )
            self._say("sandbox", Level.PROBLEM, told)

    def _guards(self, settings: Settings, runs: list[CommandRun]) -> None:
        always = "edited tests and check definitions are tried again as they were"
        if comparison.all_tests(runs):
            self._say("guard", Level.OK, f"deleted and skipped tests are noticed; {always}")
            return
        self._say("guard", Level.OK, always)
        self._say(
            "guard",
            Level.WARNING,
            "there are no per-test results, so deleted and skipped tests may go unnoticed. Have "
            "the runner write JUnit XML, and set `junit` to its path.",
        )

    def _break_source(self, tried: Trial, head: str, runs: list[CommandRun]) -> None:
        broken = sabotage.sabotage(Repository(tried.checkout.git_dir), head, tried.settings, runs)
        if broken is None:
            self._say("sabotage", Level.WARNING, "found no source file to break")
            return
        noticed = list(map(sabotage.noticed, runs, tried.check(broken.commit).runs))
        what = f"with {count(len(broken.files), 'source file')} broken on purpose"
        if by := [f"`{run.command}`" for run, saw in zip(runs, noticed, strict=True) if saw]:
            self._say("sabotage", Level.OK, f"noticed by {some(by)}, {what}")
        elif None in noticed:
            told = f"cannot tell: {what}, the checks fail as before or cannot run"
            self._say("sabotage", Level.WARNING, told)
        else:
            told = f"the checks still pass {what} ({some(broken.files, 3)}), so anything could land"
            self._say("sabotage", Level.WARNING, told)
