"""Go modules."""

from collections.abc import Sequence
from pathlib import Path

from midwatch.core.locations import Location
from midwatch.ecosystems.ecosystem import (
    Detected,
    Ecosystem,
    Files,
    Installed,
    Language,
    Project,
    Reporter,
    Signs,
)
from midwatch.ecosystems.shims import Shim


class Go(Ecosystem):
    name = "go"
    files = Files(
        source="*.go",
        tests="*_test.go",
        generated="go.sum *.pb.go",
        fixtures="testdata/",
        runner=".golangci.*",
        manifests="go.mod go.sum",
    )
    language = Language(
        {".go": "tree_sitter_go:language"},
        test=r"func (Test(?!Main\b)|Benchmark|Example|Fuzz)\w*\(",
        assertion=r"(t|tb|b)\.(Error|Fatal|Fail(?!ed))\w*\(|(assert|require)\w*(\.\w+)?\(",
        exact=r"!=|!(\w+\.)?(Deep)?[eE]qual|(\.|assert)Equal\w*\(",
        runner_probe=r"""testing\.Testing\(\)|Lookup\("test\.|"\.test"\)|"-test\.""",
        suppression=r"//\s*(nolint|lint:(file-)?ignore|#nosec).*",
    )
    signs = Signs(
        runner=r"\bgo test\b", ran=r"^ok\s|--- (FAIL|PASS)|\"Test\":", crash=r"^exit status \d+$"
    )
    installed = Installed(
        user_caches=[
            ("go", Location("~/go", "GOPATH", "pkg")),
            ("go", Location("~/.cache", "GOMODCACHE")),
            ("go", Location("~/.cache/go-build", "GOCACHE")),
        ]
    )

    def reporters(self, worktree: Path, scratch: Path) -> Sequence[Reporter]:
        return [Shim(worktree, scratch, "go", ["test"], Path(__file__).with_name("shim.py"))]

    def detect(self, project: Project) -> Detected | None:
        if "go.mod" not in project.files:
            return None
        return Detected("Go", "go test ./...")
