"""Which files of a Maven or Gradle project are protected."""

import pytest

from midwatch.ecosystems.protected import Kind, Protection
from support.runners import GRADLE_BUILD, POM

PROTECTION = Protection([], {}, [])
EXCLUDES = "<configuration><excludes><exclude>A</exclude></excludes></configuration>"


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("src/main/java/TestTube.java", Kind.SOURCE),
        ("app/src/test/java/TestTube.java", Kind.TEST),
        ("app/src/test/kotlin/TubeSpec.kt", Kind.TEST),
        ("app/src/test/resources/tubes.json", Kind.FIXTURE),
        ("app/src/integrationTest/kotlin/Tubes.kt", Kind.FIXTURE),
        (".mvn/maven.config", Kind.RUNNER),
        ("gradlew", Kind.RUNNER),
        ("app/build.gradle.kts", Kind.MIXED),
    ],
)
def test_its_files_are_told_apart(path, kind):
    assert PROTECTION.kind(path) is kind


@pytest.mark.parametrize(
    ("path", "old", "new", "stays"),
    [
        ("pom.xml", "4.x", "4.13.2", True),
        ("pom.xml", "source>8", "source>17", True),
        ("pom.xml", "<properties>", "<properties><maven.test.skip>true</maven.test.skip>", False),
        ("pom.xml", "2.22.3</version>", f"2.22.3</version>{EXCLUDES}", False),
        ("build.gradle", "junit4.jar", "junit5.jar", True),
        ("build.gradle", "'java'", "'java'\nversion = '2'", True),
        ("build.gradle", "maxHeap", "exclude 'A*'\nmaxHeap", False),
        ("build.gradle", "'java'", "'java'\ntest.enabled = false", False),
    ],
)
def test_only_an_edit_to_how_checks_run_is_put_back(path, old, new, stays):
    before = POM if path == "pom.xml" else GRADLE_BUILD
    after = before.replace(old, new)
    assert after != before
    assert PROTECTION.put_back(path, before, after, []) == (after if stays else before)
