"""Rust, with Cargo."""

from midwatch.ecosystems import settings_files
from midwatch.ecosystems.ecosystem import Detected, Ecosystem, Files, MixedEdit, Project, Reporting

_RUNNER_KEYS = "test lib.test lib.doctest lib.harness package.autotests profile.test lints"
_NEXTEST = 'cargo-nextest, and [profile.default.junit] path = "junit.xml" in its settings'


class Rust(Ecosystem):
    name = "rust"
    files = Files(
        source="*.rs",
        build="*build.rs",
        runner="**/.cargo/config* **/.config/nextest.toml clippy.toml",
        mixed="Cargo.toml",
        manifests="Cargo.toml Cargo.lock",
    )

    def detect(self, project: Project) -> Detected | None:
        if "Cargo.toml" not in project.files:
            return None
        is_workspace = "workspace" in settings_files.read_toml(project.read("Cargo.toml"))
        members = " --workspace" if is_workspace else ""
        nextest = f"cargo nextest run --no-fail-fast{members}"
        reporting = Reporting(nextest, "target/nextest/default/junit.xml", _NEXTEST)
        return Detected("Cargo", f"cargo test{members}", None, reporting)

    def put_back(self, edit: MixedEdit) -> str:
        return settings_files.put_back_toml(edit.old or "", edit.new, _RUNNER_KEYS)
