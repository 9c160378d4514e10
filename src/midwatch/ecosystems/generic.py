"""The conventions that languages share, and the files of those that have no module."""

from midwatch.core.locations import Location
from midwatch.ecosystems.ecosystem import Ecosystem, Files, Installed, Signs


class Generic(Ecosystem):
    name = "generic"
    files = Files(
        source="""
            *.c *.cc *.cpp *.h *.scala *.cs *.swift *.rb *.php *.pl *.lua *.ex *.exs
            *.zig *.sh
        """,
        build="*build.zig mix.exs *.config.*",
        tests="""
            test_*.* test-*.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.* test.* tests.*
            *.bats *Test.php *Tests.cs *Tests.swift *.feature
        """,
        generated="*[.-]lock *[.-]lock.json *[.-]lock.yaml *[.-]lock.yml *[.-]lockfile",
        fixtures="""
            tests/ test/ Tests/ /testing/ /spec/ /t/ /e2e/ *_tests/ *-tests/ test_data/ fixtures/
            snapshots/ golden/ *.snap *.golden *.expected testutil* testhelper* testlib*
            *.approved.*
        """,
        runner="""
            .rspec phpunit.xml* justfile Justfile Taskfile.y*ml Rakefile .pre-commit-config.yaml
            /.githooks/
        """,
        manifests="""
            *.lock *-lock.json *-lock.yaml Gemfile composer.json mix.exs
        """,
    )
    installed = Installed(
        user_caches=[
            ("", Location("~/.cache", "XDG_CACHE_HOME")),
            ("sw_vers", Location("~/Library/Caches")),  # macOS
            ("gem", Location("~/.gem", "GEM_HOME")),
            ("bundle", Location("~/.bundle", "BUNDLE_USER_HOME")),
            ("dotnet", Location("~/.nuget/packages", "NUGET_PACKAGES")),
            ("mix", Location("~/.hex", "HEX_HOME")),
            ("ccache", Location("~/.cache/ccache", "CCACHE_DIR")),
        ]
    )
    signs = Signs(
        interpreter=r"(?:ba|z|da)?sh|ruby|perl|source|\.",
        missing=r"([\w.-]+): (?:command )?not found",
        crash=r": (?:command )?not found$|: No such file|\] No such file|: Permission denied",
        meddling=(
            # An assignment to something that was imported.
            r"^[ \t]*(?!self\.|cls\.|this\.|module\.exports|exports\.)\w+(\.\w+)+ ?=(?!=)"
            r"|^exit\b"
        ),
    )
