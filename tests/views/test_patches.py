"""Patches that are cut, masked or ambiguous."""

import pytest

from midwatch.core import patches
from midwatch.core.secrets import Masker
from midwatch.core.text import clip
from midwatch.views.patches import of_evidence

TOKEN = "gh" + "p_" + "a1B2" * 9
BEGIN, BODY = "-----BEGIN " + "PRIVATE KEY-----", "MIIEvQIBADANBgkq" * 4


def added(name, lines):
    body = "".join(f"+{line}\n" for line in lines)
    return f"diff --git a/{name} b/{name}\n@@ -0,0 +1,{len(lines)} @@\n{body}"


def test_a_line_that_looks_like_a_heading_is_still_shown():
    patch = "diff --git a/x y b/x y\n--- a/x y\n+++ b/x y\n@@ -7,2 +9,2 @@\n--- old\n+++ new\n end"
    [file] = of_evidence(patch)
    assert (file.name, file.lines[1:]) == (
        "x y",
        [("removed", 7, None, "--- old"), ("added", None, 9, "+++ new"), ("same", 8, 10, " end")],
    )


def test_the_end_of_evidence_that_an_older_release_clipped_is_under_no_files_name():
    first, end = of_evidence(clip(added("a", ["one"] * 900) + added("b", ["two"] * 900), 900))
    assert (first.name, end.name) == ("a", "The end of the patch")
    assert "two" not in str(first.lines)
    assert "+two" in str(end.lines)


def test_an_excerpt_of_many_files_is_short_and_begins_with_its_cause():
    files = [added(f"f{n}", ["x" * 50] * 99) for n in range(50)]
    files.append(added("last", ["y"] * 99 + ["z" * 9_000 + " CAUSE " + "z" * 9_000]))
    text = patches.excerpt(files, 4_500, patches.Cause(["CAUSE"]))
    first, *_, last = patches.read(text)
    row = first.hunks[0].rows[-1]
    assert (first.path, row.new, "CAUSE" in row.text) == ("last", 100, True)
    assert (last.notes[-1], len(text) < 5_000) == ("and 42 more files", True)


@pytest.mark.parametrize(
    ("patch", "secret"),
    [
        (f"-{BEGIN}\n-{BODY}\n-{BODY}", BODY),
        (f" {BEGIN}\n-{BODY}\n+{BODY.lower()}", BODY[3:16]),
        (f"+{BEGIN}\r\n-old\n+{BODY}\r", BODY),
        ("+first-half\n+second-half", "half"),
        (f"+x\x01{TOKEN}", TOKEN),
        (f"@@ -9 +9 @@ {('x' * 50 + ' = ' + TOKEN)[:80]}\n+y", TOKEN[:12]),
    ],
)
def test_a_credential_in_a_patch_is_masked_line_for_line(patch, secret):
    masked = Masker([("A_KEY", "first-half\nsecond-half")]).patch(patch)
    assert secret.lower() not in masked.lower()
    assert [line[0] for line in masked.split("\n")] == [line[0] for line in patch.split("\n")]
