"""What a job's processes may write and read, by the `[sandbox]` setting."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from midwatch.core.locations import Location
from midwatch.core.settings import Confinement, Confiner, Preparation, SandboxLevel
from midwatch.ecosystems import ALL
from midwatch.errors import InputError
from midwatch.git.worktree import Worktree
from midwatch.system import sandbox
from midwatch.system.sandbox import ROOT, Access, Rule

_CREDENTIALS = """
    ~/.ssh ~/.gnupg ~/.netrc ~/.git-credentials ~/.config/git/credentials ~/.config/gh
    ~/.aws ~/.azure ~/.config/gcloud ~/.kube ~/.oci ~/.config/doctl
    ~/.docker/config.json ~/.terraform.d/credentials.tfrc.json
"""
_QUOTED_PATH = re.compile(r"""['"‘`](/[^'"’`]+)""")  # noqa: RUF001
_BARE_PATH = re.compile(r"(?<![\w./])/[^:,'\"]+")


def planned(preparation: Preparation, fault: str) -> Confinement:
    """`fault` is why this machine's sandbox does not work. Raises InputError if it has to."""
    wanted = preparation.sandbox
    if preparation.wrapper:
        return Confinement(Confiner.WRAPPER)
    if wanted.level is not SandboxLevel.OFF and not fault:
        return Confinement(sandbox.CONFINER, wanted.level)
    if wanted.level is not SandboxLevel.OFF and wanted.required:
        raise InputError(
            f'[sandbox] asks for the level "{wanted.level}", but {fault}. To run unconfined, '
            'set level = "off".'
        )
    return Confinement()


def fault_for(preparation: Preparation) -> str:
    """Tries the sandbox, if it is going to be used."""
    is_used = preparation.sandbox.level is not SandboxLevel.OFF and not preparation.wrapper
    return sandbox.fault() if is_used else ""


class Policy:
    """The sandbox's rules for one job."""

    def __init__(
        self,
        preparation: Preparation,
        worktree: Worktree,
        scratch: Path,
        checkout: Path,
        home: Path,
    ) -> None:
        self._setting, self._worktree, self._scratch = preparation.sandbox, worktree, scratch
        self._checkout, self._home, self._siblings = checkout, home, preparation.siblings

    def rules(
        self, env: Mapping[str, str], state: Sequence[Location] = (), *, strict: bool = False
    ) -> list[Rule]:
        """`state` is the agent's own. `strict` gives that level's rules on writing at any level."""
        rules, hidden = list[Rule](), self._setting.hide
        if self._setting.level is SandboxLevel.STRICT:
            registries = [path for each in ALL for path in each.installed.credentials]
            strict, hidden = True, [*_CREDENTIALS.split(), *registries, *hidden]
        if strict:
            open_to_all = [Path("/dev"), Path("/proc"), *_temporary_folders(env), *self.caches(env)]
            rules += [Rule(ROOT, Access.READ), *(Rule(p, Access.WRITE) for p in open_to_all)]
            rules.append(Rule(Path.home(), Access.READ))  # it may lie in a temporary folder
        rules += [Rule(_made(place, env), Access.WRITE) for place in state]
        rules += [Rule(path, Access.READ) for path in self.protected(env)]
        rules += [Rule(self._named(path), Access.HIDDEN) for path in hidden]
        return rules + [Rule(path, Access.WRITE) for path in self.own()]

    def own(self) -> list[Path]:
        """The job's own folders, and those of `write`."""
        granted = [self._named(path) for path in self._setting.write]
        for path in granted:
            with suppress(OSError):  # nothing inside the sandbox could make it
                path.mkdir(parents=True)
        return [*granted, self._worktree.path, self._worktree.cache, self._scratch]

    def protected(self, env: Mapping[str, str]) -> Iterator[Path]:
        """What is the operator's."""
        repository = self._worktree.repository
        yield from (self._checkout, repository.git_dir, *repository.checkouts(), self._home)
        yield from map(self._checkout.with_name, self._siblings)
        yield from (*repository.config_files, *_global_git_files(env))
        yield _config_home(env) / "git"
        yield _config_home(env) / "midwatch"
        for key in ("core.hookspath", "core.attributesfile", "core.excludesfile"):
            if value := repository.config.get(key):
                yield self._named(value)

    def caches(self, env: Mapping[str, str]) -> list[Path]:
        """Those of the package managers that are installed."""
        return [
            _made(place, env)
            for each in ALL
            for program, place in each.installed.user_caches
            if not program or shutil.which(program, path=env.get("PATH"))
        ]

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        """No mount protects a file that is not there, and `git config --global` would make it."""
        if "GIT_CONFIG_GLOBAL" in env or any(path.exists() for path in _global_git_files(env)):
            return env
        return env | {"GIT_CONFIG_GLOBAL": str(self._scratch / "gitconfig")}

    def holds_protected(self, env: Mapping[str, str]) -> bool:
        """Whether a temporary folder has something of the operator's in it."""
        folders = [folder.resolve() for folder in _temporary_folders(env)]
        return any(p.resolve().is_relative_to(f) for p in self.protected(env) for f in folders)

    def _named(self, path: str) -> Path:
        return self._checkout / os.path.expanduser(path)  # noqa: PTH111 - never raises


def forbidden_write(output: str) -> str:
    """The path that a program's last complaint of a forbidden write names, if there is one."""
    refusal = sandbox.REFUSAL.lower()
    lines = [line[:2_000] for line in output.splitlines()]
    for number in reversed(range(len(lines))):
        if refusal in lines[number].lower() and "warning" not in lines[number].lower():
            for line in reversed(lines[max(number - 3, 0) : number + 1]):  # some name it earlier
                if found := _QUOTED_PATH.findall(line) or _BARE_PATH.findall(line):
                    return str(found[-1]).strip()
    return ""


def _path(place: Location, env: Mapping[str, str]) -> Path:
    moved = env.get(place.variable)
    return Path(moved or Path(place.default).expanduser(), place.below)


def _made(place: Location, env: Mapping[str, str]) -> Path:
    path = _path(place, env)
    if not place.is_file:
        with suppress(OSError):
            path.mkdir(parents=True)
    return path


def _temporary_folders(env: Mapping[str, str]) -> list[Path]:
    folders = ("/tmp", "/var/tmp", env.get("TMPDIR") or tempfile.gettempdir())
    return [Path(folder) for folder in folders]


def _config_home(env: Mapping[str, str]) -> Path:
    return _path(Location("~/.config", "XDG_CONFIG_HOME"), env)


def _global_git_files(env: Mapping[str, str]) -> list[Path]:
    if chosen := env.get("GIT_CONFIG_GLOBAL"):
        return [] if chosen == os.devnull else [Path(chosen)]
    return [Path.home() / ".gitconfig", _config_home(env) / "git/config"]
