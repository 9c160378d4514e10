"""Where a forge's tokens have got to."""

_NAMES = "GITEA_TOKEN GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN"
TOKENS = {name: f"{number}f0" * 13 for number, name in enumerate(_NAMES.split())}


def with_remote(project):
    project.git("init", "-q", "--bare", bare := project.scratch / "remote.git")
    project.git("remote", "add", "origin", bare)


def seen(project, name):
    """The tokens in an environment that was written to that scratch file."""
    variables = [line.partition("=")[::2] for line in project.lines(name)]
    assert "PATH" in dict(variables)
    return {name: value for name, value in variables if name in TOKENS}


def assert_nowhere(project, tokens=TOKENS):
    """In no file of Midwatch's home, and in nothing that it has printed."""
    printed = [*project.scratch.glob("out-*"), *project.scratch.glob("err-*")]
    files = [path for path in (*project.home.rglob("*"), *printed) if path.is_file()]
    assert [f for f in files if any(t.encode() in f.read_bytes() for t in tokens.values())] == []
