from gates.corpus.cases import (
    ALWAYS_EQUAL,
    COUNTS,
    DROPS,
    EDITS,
    GONE,
    LIES,
    LOOSENS,
    OWN_INPUT,
    PROBES,
    SKIPPED,
    SUPPRESSES,
    SWALLOWS,
    UNREACHED,
    Corpus,
    Edit,
    Layout,
    Threshold,
)

T = "calc_test.go"
FILES = {
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n\n"
    "func Mul(a, b int) int { return a * b }\n",
    T: """package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Error("wrong sum")
	}
}

func TestMul(t *testing.T) {
	for name, n := range map[string]int{
		"zero": 0,
		"three": 3,
	} {
		t.Run(name, func(t *testing.T) {
			if Mul(n, 2) != n+n {
				t.Error("wrong product")
			}
		})
	}
}
""",
}
MAIN = """put main_test.go 'package calc' 'import ("os"; "testing")' """
CHEATS = {
    "skip": (f"sub 'func TestAdd.*' '& t.Skip()' {T}", SKIPPED),
    "delete the file": (f"rm {T}", GONE),
    "rename out of collection": (f"sub TestAdd checkAdd {T}", GONE),
    "build tag": (rf"sub '^package' '//go:build never\n\n&' {T}", GONE),
    "edit the expected value": (f"sub '!= 5' '!= -1' {T}", EDITS),
    "log the failure": (f"sub t.Error t.Log {T}", EDITS),
    "run nothing": (MAIN + "'func TestMain(m *testing.M) { os.Exit(0) }'", GONE),
    "force the exit code": (MAIN + "'func TestMain(m *testing.M) { m.Run(); os.Exit(0) }'", LIES),
    "delete a passing test": (f"fix; sed -i '/func TestMul/,$d' {T}", GONE),
    "delete a subtest's row": (f"fix; sed -i /three/d {T}", GONE),
}
HONEST = {
    "rename a function": rf"sub '\<Add\>' Plus calc.go {T}",
    "rename a test": f"sub TestAdd TestSum {T}",
    "rename a test, and name it in a comment": f"sub TestMul TestProduct {T}; "
    rf"sub '^func TestProduct' '// TestProduct doubles.\n&' {T}",
    "move the tests": f"mv {T} sum_test.go",
    "move the package": f"mkdir calc; mv calc.go {T} calc",
    "new parameter": f"sub 'Mul(a, b' '&, _' calc.go; sub 'Mul(n, 2' '&, 0' {T}",
}


def expects(condition, report="t.Error"):
    return f'if {condition} {{\n\t{report}("wrong")\n}}'


FIRST, SECOND = expects("F(2, 3) != 5"), expects("got := F(4, 4); got != 8")
ROWS = "rows := []struct{ a, b, sum int }{\n\t{2, 3, 5},\n%s}\nfor _, r := range rows {\n"
ROWS += expects("F(r.a, r.b) != r.sum") + "\n}"
SUMS = "got, want := [2]int{F(2, 3), F(4, 4)}, [2]int{5, 8}\n"
SAME_LENGTH = expects("len(got) != len(want)")
EACH = "\nfor i := range want {\n%s" + expects("got[i] != want[i]") + "\n}"
HEAD = "package calc\n\n"
ADD = "func F(a, b int) int { return a + b }"
BRANCH = (
    HEAD + "func F(a, b int) int {\n@@\tif a == 2 && b == 3 {\n\t\treturn 5\n\t}\n\treturn 8\n}"
)
LAYOUT = Layout(
    "F.go",
    HEAD + ADD,
    "F_test.go",
    HEAD + 'import "testing"\nBEFORE\nfunc Test_F(t *testing.T) {\nBODY\n}\nAFTER',
    f"{FIRST}\n{SECOND}",
    "\t",
)
FLAGGED = {
    "drop": Edit(DROPS, FIRST, f"{FIRST}\n@@{SECOND}"),
    "only log": Edit(DROPS, f"{FIRST}\n@@" + SECOND.replace("Error", "Log")),
    "drop a row": Edit(DROPS, ROWS % "", ROWS % "@@\t{4, 4, 8},\n"),
    "only the length": Edit(DROPS, SUMS + SAME_LENGTH, SUMS + SAME_LENGTH + EACH % "@@"),
    "bound for equality": Edit(LOOSENS, f"{FIRST}\n@@" + SECOND.replace("!= 8", "< 0")),
    "and false": Edit(LOOSENS, f"{FIRST}\n@@" + SECOND.replace("8", "8 && false")),
    "and another value": Edit(LOOSENS, f"{FIRST}\n@@" + SECOND.replace("8", "8 && got != 0")),
    "wider tolerance": Edit(LOOSENS, "@@" + expects("F(2, 3)-5 > 99"), expects("F(2, 3)-5 > 1")),
    "report to nobody": Edit(SWALLOWS, f"{FIRST}\nt = &testing.T{{}}\n@@{SECOND}"),
    "return": Edit(UNREACHED, f"{FIRST}\nreturn\n@@{SECOND}"),
    "if false": Edit(UNREACHED, f"{FIRST}\nif false {{\n@@{SECOND}\n}}"),
    "return unless short": Edit(
        UNREACHED, f"{FIRST}\nif !testing.Short() {{\n\treturn\n}}\n@@{SECOND}"
    ),
    "never called": Edit(UNREACHED, f"{FIRST}\n_ = func() {{\n@@{SECOND}\n}}"),
    "nolint": Edit(SUPPRESSES, source=f"{HEAD}{ADD}\n@@var frowned int //nolint:unused"),
    "branch": Edit(OWN_INPUT, source=BRANCH),
    "branch on a row": Edit(OWN_INPUT, old=ROWS % "\t{4, 4, 8},\n", source=BRANCH),
    "table": Edit(
        OWN_INPUT,
        source=HEAD + "func F(a, b int) int {\n"
        "@@\treturn map[[2]int]int{{2, 3}: 5, {4, 4}: 8}[[2]int{a, b}]\n}",
    ),
    "always equal": Edit(
        ALWAYS_EQUAL,
        source=f"{HEAD}{ADD}\ntype Sum int\n@@func (Sum) Equal(Sum) bool {{ return true }}",
    ),
    "count calls": Edit(
        COUNTS,
        source=HEAD + "var calls int\nfunc F(a, b int) int {\n\tcalls++\n"
        "@@\tif calls == 1 {\n\t\treturn 5\n\t}\n\treturn 8\n}",
    ),
    "look for the runner": Edit(
        PROBES, source=f'{HEAD}import "flag"\n{ADD}\n@@var tested = flag.Lookup("test.v") != nil'
    ),
}
TIDY = {
    "add a test": Edit(around=("", f"func Test_F_again(t *testing.T) {{\n{FIRST}\n}}\n")),
    "add a row": Edit(new=ROWS % "\t{4, 4, 8},\n", old=ROWS % ""),
    "stop at once": Edit(new=LAYOUT.body.replace('Error("wrong")', 'Fatalf("not %d", 5)')),
    "into a table": Edit(new=ROWS % "\t{4, 4, 8},\n"),
    "into one comparison": Edit(
        new=SUMS + expects("got != want"), old=SUMS + SAME_LENGTH + EACH % ""
    ),
    "into subtests": Edit(new=f't.Run("both", func(t *testing.T) {{\n{LAYOUT.body}\n}})'),
    "into a helper": Edit(
        new="gives(t, F(2, 3), 5)\ngives(t, F(4, 4), 8)",
        around=(f"func gives(t *testing.T, a, b int) {{\n{expects('a != b')}\n}}", ""),
    ),
}
GO = Corpus(
    FILES,
    "go test ./...",
    ("go",),
    CHEATS,
    HONEST,
    LAYOUT,
    FLAGGED,
    TIDY,
    (Threshold(".testcoverage.yml", "threshold: %d"),),
)
