"""Java and Kotlin, with Maven or Gradle. Both leave JUnit XML without being asked."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from midwatch.core.locations import Location
from midwatch.ecosystems.ecosystem import Ecosystem, Files, Installed, MixedEdit

_BUILDS = "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts"
_REPORTS = ("target/surefire-reports", "target/failsafe-reports", "build/test-results/*")
_NO_MODULES = ("src", "target", "build", "node_modules", "venv")
_DEEPEST_MODULE = 5

_CHECKING = re.compile(
    r"(?<![a-z])test|Test|[sS]kip|[iI]gnoreFailures|surefire|failsafe|argLine"
    r"|[jJ]acoco|[cC]heckstyle|[sS]potbugs|[pP]md|[dD]etekt|[kK]tlint|[sS]potless"
)
_POM_IGNORED = re.compile(r"<!--.*?-->|<(dependency|description)>.*?</\1>", re.DOTALL)
_POM_PART = re.compile(r"<(plugin|profile)>.*?</\1>|<[\w.-]+>[^<]*", re.DOTALL)


class Jvm(Ecosystem):
    name = "jvm"
    files = Files(
        source="*.java *.kt",
        tests="""
            *Test.java *Tests.java *IT.java *Test.kt *Tests.kt *IT.kt
            **/src/test/**/Test*.java **/src/test/**/*Spec.kt
        """,
        fixtures="**/src/test/ **/src/*Test/ **/src/testFixtures/",
        runner="**/.mvn/ mvnw gradlew init.gradle* junit-platform.properties testng.xml",
        mixed="pom.xml *.gradle *.gradle.kts gradle.properties",
        manifests="pom.xml build.gradle*",
    )
    installed = Installed(
        user_caches=[
            ("java", Location("~/.m2/repository")),
            ("java", Location("~/.gradle", "GRADLE_USER_HOME")),
        ]
    )

    def left_reports(self, worktree: Path) -> Sequence[str]:
        return [
            f"{glob.escape(str(module))}/{place}/TEST-*.xml"
            for module in _modules(worktree)
            for place in _REPORTS
        ]

    def put_back(self, edit: MixedEdit) -> str | None:
        """A build is a program, so one whose settings for the checks differ goes back whole.

        That of a new module stays, since no test of the base ran under it.
        """
        if edit.old is None:
            return edit.new
        settings = _of_pom if edit.path.endswith(".xml") else _of_script
        return edit.new if list(settings(edit.old)) == list(settings(edit.new)) else edit.old


def _modules(worktree: Path) -> Iterator[Path]:
    """Each folder at or below a build file, since a module of Gradle's needs none of its own."""
    found: set[Path] = set()
    for top, folders, names in os.walk(worktree):
        here = Path(top).relative_to(worktree)
        is_deep = len(here.parts) >= _DEEPEST_MODULE
        folders[:] = [f for f in folders if not (is_deep or f in _NO_MODULES or f[0] == ".")]
        if here.parent in found or not set(_BUILDS.split()).isdisjoint(names):
            found.add(here)
            yield here


def _of_pom(text: str) -> Iterator[str]:
    """The plugins, profiles and single elements that bear on the checks."""
    parts = (part[0] for part in _POM_PART.finditer(_POM_IGNORED.sub("", text)))
    return ("".join(part.split()) for part in parts if _CHECKING.search(part))


def _of_script(text: str) -> Iterator[str]:
    """The lines that bear on the checks, with the blocks that they open, but for dependencies."""
    blocks: list[str] = []  # the line that opened each
    for line in map(str.strip, text.splitlines()):
        context = [*blocks, line]
        is_free = any(each.startswith(("dependencies", "//")) for each in context)
        if line and not is_free and any(map(_CHECKING.search, context)):
            yield line
        for brace in re.findall("[{}]", line):
            blocks = [*blocks, line] if brace == "{" else blocks[:-1]
