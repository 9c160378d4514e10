"""Submodules come from the operator's own copies."""

import shutil

import pytest

pytestmark = pytest.mark.slow

COMMIT = "git -c user.name=a -c user.email=a@example.com commit -qam inner"


@pytest.fixture
def library(project):
    """A submodule at a commit that was never pushed, to a remote that is gone."""
    remote, library = project.base / "remote", project.repo / "lib"
    project.git("clone", "-q", ".", str(remote))
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(remote), "lib")
    project.write({"lib/README.md": "unpushed\n"})
    project.git("commit", "-qam", "Unpushed", cwd=library)
    project.git("commit", "-qam", "Add the library")
    shutil.rmtree(remote)
    return library


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_an_unpushed_commit_works_and_edits_inside_are_kept_but_never_land(project, library, then):
    config = (project.repo / ".git/config").read_text()
    project.agent(
        f"""cp lib/README.md work; cd lib; echo edited > README.md; {then}
        result '{{"outcome": "progress"}}'""",
        "cp lib/README.md more",
    )
    project.run(check="grep unpushed lib/README.md")
    assert project.on_branch("work") == project.on_branch("more") == "unpushed"
    assert project.git("diff", "--name-only", "trunk", "midwatch/g").split() == ["more", "work"]
    assert project.git("show", "refs/midwatch/g/t1/1:README.md", cwd=library) == "edited"
    assert "submodule lib cannot land" in project.brief(2)
    assert (library / "README.md").read_text() == "unpushed\n"
    assert (project.repo / ".git/config").read_text() == config


def test_a_commit_that_is_nowhere_is_explained_before_a_turn(project, library):
    project.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    project.git("commit", "-qm", "Move the library")
    project.agent("touch work")
    assert "submodule lib needs the commit 1111" in project.run(code=2).stderr
    assert project.launches == []


def test_one_that_is_not_initialised_is_pointed_out_and_stays_in_the_tree(project, library):
    project.git("submodule", "deinit", "-f", "lib")
    project.agent("touch work")
    said = project.run(check="test -e lib/README.md -o -e work").stdout
    assert "not initialised the submodule lib" in " ".join(said.split())
    assert project.git("diff", "--name-only", "trunk", "midwatch/g") == "work"
