"""The conventions that languages share, and the files of those that have no module."""

from midwatch.ecosystems.ecosystem import Ecosystem, Files, Signs


class Generic(Ecosystem):
    name = "generic"
    files = Files(
        source="""
            *.c *.cc *.cpp *.h *.java *.kt *.scala *.cs *.swift *.rb *.php *.pl *.lua *.ex *.exs
            *.zig *.sh
        """,
        build="*build.zig mix.exs *.config.*",
        tests="""
            test_*.* test-*.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.* test.* tests.*
            *.bats *Test.java *Tests.java *Test.kt *Test.php *Tests.cs *Tests.swift *.feature
        """,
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
            *.lock *-lock.json *-lock.yaml Gemfile composer.json pom.xml build.gradle* mix.exs
        """,
    )
    signs = Signs(
        interpreter=r"(?:ba|z|da)?sh|ruby|perl|source|\.",
        missing=r"([\w.-]+): (?:command )?not found",
        meddling=(
            # An assignment to something that was imported.
            r"^[ \t]*(?!self\.|cls\.|this\.|module\.exports|exports\.)\w+(\.\w+)+ ?=(?!=)"
            r"|^exit\b"
        ),
    )
