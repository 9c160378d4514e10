"""Rust, with Cargo."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from midwatch.core.locations import Location
from midwatch.core.settings import Preparation
from midwatch.ecosystems import settings_files
from midwatch.ecosystems.ecosystem import (
    Detected,
    Ecosystem,
    Files,
    Installed,
    Language,
    MixedEdit,
    Project,
    Reporter,
    Signs,
)
from midwatch.ecosystems.shims import Shim
from midwatch.git.worktree import Worktree

_RUNNER_KEYS = "test lib.test lib.doctest lib.harness package.autotests profile.test lints"
_BUILD_FOLDERS = {  # each variable, and the key that it overrides
    "CARGO_TARGET_DIR": "target-dir",
    "CARGO_BUILD_TARGET_DIR": "",
    "CARGO_BUILD_BUILD_DIR": "build-dir",
}


class Rust(Ecosystem):
    name = "rust"
    files = Files(
        source="*.rs",
        build="*build.rs",
        runner="**/.cargo/config* **/.config/nextest.toml clippy.toml",
        mixed="Cargo.toml",
        manifests="Cargo.toml Cargo.lock",
    )
    language = Language(
        {".rs": "tree_sitter_rust:language"},
        test=r"#\[(\w+::)?test\b",
        assertion=r"(debug_)?assert\w*!",
        exact=r"assert_eq!(?!.*, ?(true|false),? ?\)$)|==",  # with a bool, it is an `assert!`
        runner_probe=r"cfg!\((not\()?test\)|cfg\(not\(test\)\)|RUST_TEST_|\"NEXTEST",
        suppression=r"#!?\[(cfg_attr\([^\]]*)?(allow|expect)\([^\]]*\]",
        inline_tests=r"#\[(cfg\(test\)|(\w+::)?test\b)",
    )
    signs = Signs(runner=r"\bcargo (test|nextest)\b", ran=r"^running [1-9]|^ *Starting [1-9]")
    installed = Installed(
        # Cargo rebuilds these by the files' times. The programs beside them could outlive a target.
        builds=[f"/target/*/{name}/" for name in (".fingerprint", "build", "deps", "incremental")],
        credentials=["~/.cargo/credentials.toml"],
        user_caches=[
            ("cargo", Location("~/.cargo", "CARGO_HOME", "registry")),
            ("cargo", Location("~/.cargo", "CARGO_HOME", "git")),
        ],
    )

    def detect(self, project: Project) -> Detected | None:
        if "Cargo.toml" not in project.files:
            return None
        is_workspace = "workspace" in settings_files.read_toml(project.read("Cargo.toml"))
        members = " --workspace" if is_workspace else ""
        return Detected("Cargo", f"cargo test{members}")

    def environment(
        self, env: dict[str, str], worktree: Worktree, preparation: Preparation
    ) -> dict[str, str]:
        """Cargo takes two checkouts of a project for one, so they cannot share a target folder."""
        shared = {name for name in _BUILD_FOLDERS if name in env}
        home = Path(env.get("CARGO_HOME") or Path.home() / ".cargo")
        for folder in (home, *(parent / ".cargo" for parent in worktree.path.parents)):
            shared.update(_set_in(folder))
        shared.update(_set_in(worktree.path / ".cargo", only_outside=True))
        own = worktree.git_dir.path if preparation.wrapper else worktree.cache  # open to a wrapper
        return env | dict.fromkeys(shared, str(own / "cargo"))

    def reporters(self, worktree: Path, scratch: Path) -> Sequence[Reporter]:
        script = Path(__file__).with_name("shim.py")
        return [Shim(worktree, scratch, "cargo", ["test", "t", "nextest"], script)]

    def put_back(self, edit: MixedEdit) -> str:
        return settings_files.put_back_toml(edit.old or "", edit.new, _RUNNER_KEYS)


def _set_in(folder: Path, *, only_outside: bool = False) -> Iterator[str]:
    """The variables for the build folders that this folder's configuration sets."""
    for path in (folder / "config.toml", folder / "config"):
        with suppress(OSError, AttributeError):
            build = settings_files.read_toml(path.read_text(errors="replace")).get("build", {})
            for name, key in _BUILD_FOLDERS.items():
                if (value := build.get(key)) and (
                    not only_outside or value.startswith(("/", ".."))
                ):
                    yield name
