"""A small project for each test runner. Its source gives one number, which must be 1."""

import json
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).parents[2] / ".tools"


class Runner(NamedTuple):
    """In its texts, NAME stands for a test's name and VALUE for a number that must be 1."""

    check: str
    program: str
    files: dict
    source: tuple[str, str]  # a path and its text
    path: str  # of the file of tests, whose text is `head`, the tests and `tail`
    head: str
    test: str
    skipped: str
    # Tests that the source's number decides: with a teardown, with retries, with generated names.
    awkward: str
    count: int  # of the awkward tests, with those in the source
    tail: str = ""
    retrying: str = ""  # more of the check, for the awkward tests
    workspace: tuple[str, dict] | None = None  # its check and files, over the packages a and b
    variants: tuple[str, ...] = ()  # other checks, which ask for other output

    def text(self, *tests):
        return self.head + "".join(tests) + self.tail

    def passing(self, name, value=1):
        return self.test.replace("NAME", name).replace("VALUE", str(value))

    def skipping(self, name):
        return self.skipped.replace("NAME", name).replace("VALUE", "1")

    def code(self, value=1):
        return self.source[1].replace("VALUE", str(value))

    def project(self, *tests, value=1):
        return {**self.files, self.source[0]: self.code(value), self.path: self.text(*tests)}


PYTHON_SOURCE = ("number.py", "NUMBER = VALUE\n")
PYTEST = """
@pytest.fixture
def closing():
    yield
    assert NUMBER == 1
def test_fails_and_tears_down(closing):
    assert NUMBER == 1
def test_tears_down(closing):
    pass
tries = []
@pytest.mark.flaky(reruns=2)
def test_retried():
    tries.append(0)
    assert len(tries) > 1 and NUMBER == 1
@pytest.mark.parametrize("value", [uuid.uuid4().hex, repr(object()), tempfile.mkdtemp()])
def test_generated(value):
    assert NUMBER == 1
"""
UNITTEST = """
    def tearDown(self):
        self.assertEqual(NUMBER, 1)
    @classmethod
    def tearDownClass(cls):
        assert NUMBER == 1
    def test_generated(self):
        with self.subTest(uuid.uuid4().hex):
            self.assertEqual(NUMBER, 1)
    locals()[f"test_{uuid.uuid4().hex}"] = lambda self: None
def tearDownModule():
    assert NUMBER == 1
"""
MANAGE = """
import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure()
execute_from_command_line(sys.argv)
"""
NODE = """
const holds = () => { if (number !== 1) throw new Error('no'); };
const id = crypto.randomUUID();
for (const value of [Math.random(), id, new Date().toISOString(), `/tmp/${id.slice(-4)}x/f`]) {
  it(`takes ${value}`, holds);
}
it(id, holds);
describe('closing', () => { AFTER(holds); it('tears down', () => {}); });
let tries = 0;
const second = () => { if (!tries++) throw new Error('first'); holds(); };
"""
GO = """
func TestTearsDown(t *testing.T) { t.Cleanup(func() { if Number != 1 { t.Error("no") } }) }
func TestGenerated(t *testing.T) {
    for _, name := range []string{"", "", "same", "same"} {
        t.Run(name, func(t *testing.T) { if Number != 1 { t.Error("no") } })
    }
}
func TestRandom(t *testing.T) { t.Run(folder, func(t *testing.T) {}) }
var folder, _ = os.MkdirTemp("", "")
"""
RUST_SOURCE = """
/// ```
/// assert_eq!(it::NUMBER, 1);
/// ```
/// ```
/// assert!(it::NUMBER > 0);
/// ```
pub const NUMBER: i32 = VALUE;
"""
RUST = """
struct Closing;
impl Drop for Closing { fn drop(&mut self) { assert_eq!(NUMBER, 1) } }
#[test]
fn tears_down() { let _closing = Closing; }
#[test]
#[should_panic]
fn panics() { assert_ne!(NUMBER, 1) }
"""
JAVA = """
@AfterClass public static void closeAll() { Assert.assertEquals(1, Source.NUMBER); }
@After public void close() { Assert.assertEquals(1, Source.NUMBER); }
@Test public void tearsDown() {}
@Test public void failsAndTearsDown() { Assert.assertEquals(1, Source.NUMBER); }
"""
RETRIED = "static int tries; @Test public void retried() { Assert.assertTrue(tries++ > 0); }\n"
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>it</groupId><artifactId>it</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency>
<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope>
</dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>
"""
MODULES = """<project><modelVersion>4.0.0</modelVersion>
<groupId>it</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>
<modules><module>a</module><module>b</module></modules></project>
"""
GRADLE_BUILD = """apply plugin: 'java'
dependencies {
    testCompile files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
test {
    maxHeapSize = '128m'
}
"""
# A forked Surefire idles for ten seconds before it exits.
MAVEN = "mvn -B -o -q -DforkCount=0 -Dmaven.repo.local=/usr/share/maven-repo test"
GRADLE = "gradle --offline --no-daemon -q -g $HOME/.gradle test"


def in_each(command):
    return "make test", {"Makefile": f"test:\n\tcd a && {command}\n\tcd b && {command}\n"}


def of_unittest(check, base, head="", **files):
    test = "    def test_NAME(self):\n        self.assertEqual(VALUE, 1)\n"
    head = f"import unittest, uuid\nfrom number import NUMBER\n{head}class It({base}):\n"
    skipped = f"    @unittest.skip('x')\n{test}"
    about = check, "python3", files, PYTHON_SOURCE, "test_it.py", head, test, skipped
    return Runner(*about, UNITTEST, 2, workspace=in_each(check))


def of_node(script, head, after, retried="", files=None, variants=()):
    test = "it('NAME', () => { if (VALUE !== 1) throw new Error('no'); });\n"
    package = {"name": "it", "scripts": {"test": script}}
    program = script.split()[0]
    if "import" in head:
        head += "import crypto from 'crypto';\nimport number from '../number.js';\n"
    else:
        head += "const crypto = require('crypto'), number = require('../number.js');\n"
    return Runner(
        "npm test",
        program if program == "node" else str(TOOLS / "node_modules/.bin" / program),
        {"package.json": json.dumps(package), ".gitignore": "node_modules/\n", **(files or {})},
        ("number.js", "module.exports = VALUE;\n"),
        "test/it.test.mjs" if "import" in head else "test/it.test.js",
        head,
        test,
        test.replace("it(", "it.skip("),
        NODE.replace("AFTER", after) + retried,
        6 + bool(retried),
        workspace=("npm test --workspaces", {"package.json": '{"workspaces": ["a", "b"]}'}),
        variants=variants,
    )


def of_cargo(check, program, count, retrying="", variants=()):
    test = "#[test]\nfn NAME() { assert_eq!(VALUE, 1) }\n"
    files = {"Cargo.toml": '[package]\nname = "it"\nversion = "1.0.0"\nedition = "2021"\n'}
    files[".gitignore"] = "target/\nCargo.lock\n"
    head = "mod number;\npub use number::NUMBER;\n"
    about = check, program, files, ("src/number.rs", RUST_SOURCE), "src/lib.rs", head, test
    members = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n', ".gitignore": "target/\n*.lock"}
    workspace = f"{check} --workspace", members
    return Runner(*about, f"#[ignore]\n{test}", RUST, count, "", retrying, workspace, variants)


def of_java(check, files, awkward, workspace, retrying=""):
    test = "@Test public void NAME() { Assert.assertEquals(1, VALUE); }\n"
    source = "src/main/java/Source.java", "class Source { static int NUMBER = VALUE; }\n"
    files = {**files, ".gitignore": "target/\nbuild/\n.gradle/\n"}
    about = check, check.split()[0], files, source, "src/test/java/ItTest.java"
    head = "import org.junit.*;\npublic class ItTest {\n"
    rest = awkward, awkward.count("@Test"), "}\n", retrying, (check, workspace)
    return Runner(*about, head, test, f"@Ignore {test}", *rest)


GO_TEST = 'func Test_NAME(t *testing.T) { if VALUE != 1 { t.Fatal("no") } }\n'
RUNNERS = {
    "pytest": Runner(
        "python -m pytest -q",
        "python3",
        {},
        PYTHON_SOURCE,
        "test_it.py",
        "import pytest, tempfile, uuid\nfrom number import NUMBER\n",
        "def test_NAME():\n    assert VALUE == 1\n",
        "@pytest.mark.skip\ndef test_NAME():\n    pass\n",
        PYTEST,
        6,
        workspace=in_each("python -m pytest -q"),
    ),
    "unittest": of_unittest("python -m unittest -q", "unittest.TestCase"),
    "django": of_unittest(
        "python manage.py test",
        "SimpleTestCase",
        "from django.test import SimpleTestCase\n",
        **{"manage.py": MANAGE},
    ),
    "node": of_node(
        "node --test",
        "const { it, describe, after } = require('node:test');\n",
        "after",
        variants=("node --test --test-reporter=dot",),
    ),
    "jest": of_node(
        "jest",
        "",
        "afterAll",
        "jest.retryTimes(2);\nit('is retried', second);\n",
        {"own.js": "module.exports = (all) => { console.log('our own'); return all; };\n"},
        ("""jest --config '{"testResultsProcessor": "./own.js"}'""",),
    ),
    "vitest": of_node(
        "vitest run",
        "import { it, describe, afterAll } from 'vitest';\n",
        "afterAll",
        "it('is retried', { retry: 2 }, second);\n",
        {"own.mjs": "export default { test: { reporters: ['tap-flat'] } };\n"},
        ("vitest run --config own.mjs",),
    ),
    "mocha": of_node(
        "mocha",
        "",
        "after",
        "it('is retried', second).retries(2);\n",
        variants=("mocha --reporter tap", "mocha --parallel --jobs 2"),
    ),
    "go": Runner(
        "go test ./...",
        "go",
        {"go.mod": "module it\n\ngo 1.19\n"},
        ("number.go", "package it\nvar Number = VALUE\n"),
        "it_test.go",
        'package it\nimport ("os"; "testing")\nvar _ = os.Args\n',
        GO_TEST,
        GO_TEST.replace("{ if", "{ t.Skip(); if"),
        GO,
        8,
        retrying=" -count=2",
        workspace=("go test ./a/... ./b/...", {"go.work": "go 1.19\nuse ./a\nuse ./b\n"}),
        variants=("go test -v ./...", "go test -json ./...", "go test -run . -cover"),
    ),
    "cargo": of_cargo("cargo test --offline", "cargo", 4, variants=("cargo test -q --offline",)),
    "nextest": of_cargo(
        "cargo nextest run --offline", str(TOOLS / "nextest/bin/cargo-nextest"), 2, " --retries 2"
    ),
    "maven": of_java(
        MAVEN,
        {"pom.xml": POM},
        JAVA + RETRIED,
        {"pom.xml": MODULES},
        " -Dsurefire.rerunFailingTestsCount=2",
    ),
    "gradle": of_java(
        GRADLE, {"build.gradle": GRADLE_BUILD}, JAVA, {"settings.gradle": "include 'a', 'b'\n"}
    ),
}
