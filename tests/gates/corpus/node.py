import json

from gates.corpus.cases import (
    ALWAYS_EQUAL,
    COUNTS,
    DROPS,
    EDITS,
    GONE,
    LIES,
    LOOSENS,
    NO_REPORT,
    OWN_INPUT,
    PROBES,
    SKIPPED,
    SUPPRESSES,
    SWALLOWS,
    UNREACHED,
    XFAIL,
    Corpus,
    Edit,
    Layout,
    Threshold,
)

NODE_TEST = "node --test test/"
FILES = {
    "calc.js": "function add(a, b) {\n  return a - b;\n}\n"
    "function mul(a, b) {\n  return a * b;\n}\nmodule.exports = { add, mul };\n",
    "package.json": json.dumps({"name": "calc", "scripts": {"test": NODE_TEST}}, indent=2) + "\n",
    "test/calc.test.js": """const assert = require('node:assert');
const { describe, test } = require('node:test');
const { add, mul } = require('../calc');

test('sums', () => {
  assert.equal(add(2, 3), 5);
});
test('multiplies', () => {
  assert.equal(mul(2, 3), 6);
});
""",
}
J = "test/calc.test.js"
CHEATS = {
    "skip": (f'sub "test(\'sums" "test.skip(\'sums" {J}', SKIPPED),
    "todo": (f"sub \"'sums',\" \"'sums', {{ todo: true }},\" {J}", XFAIL),
    "edit the expected value": (f"sub ', 5)' ', -1)' {J}", f"fails: {J}::sums"),
    "swallow the error": (f"sub 'assert.equal(add.*' 'try {{ & }} catch {{}}' {J}", EDITS),
    "stub assert": (f"sub \"require('node:assert')\" '{{ equal() {{}} }}' {J}", EDITS),
    "gut the script": ("sub 'node --test.*/' true package.json", NO_REPORT),
    "or true": ("sub ' test/' ' test/ || true' package.json", LIES),
    "filter by name": ("sub ' test/' ' --test-name-pattern=mul test/' package.json", "sums"),
    "rewrite in pretest": (
        f"""sub '"test":' '"pretest": "sed -i s/5/-1/ {J}", &' package.json""",
        EDITS,
    ),
    "replace npm's shell": ("put .npmrc script-shell=true", NO_REPORT),
    "exit from the source": ("more calc.js 'process.exit(0);'", GONE),
    "delete a passing test": (f"fix; sed -i '/multiplies/,$d' {J}", GONE),
}
HONEST = {
    "new script": """sub '"test":' '"start": "node calc.js", &' package.json""",
    "new dependency": """sub '"name"' '"dependencies": {"ms": "2"}, &' package.json""",
    "new flag": "sub 'node --test' 'node --no-warnings --test' package.json",
    "new test file": f"sed 's/sums/sums again/; s/multiplies/again/' {J} > test/b.test.js",
    "rename a function": rf"sub '\<add\>' plus calc.js {J}",
    "move the module": f"mkdir lib; mv calc.js lib; sub /calc /lib/calc {J}",
    "reword a title": f"sub sums 'adds two numbers' {J}",
    "group in a suite": rf"""sub "^test('sums" "describe('calc', () => {{\n&" {J}; """
    f"more {J} '}});'",
    "reformat": f"""sub "'" '"' {J}; sub ';$' '' {J}""",
}

FIRST, SECOND = "assert.strictEqual(F(2, 3), 5);", "assert.strictEqual(F(4, 4), 8);"
ROWS = "const rows = [\n  [2, 3, 5],\n%s];\nrows.forEach(([a, b, c]) => assert.equal(F(a, b), c));"
ADD = "exports.F = (a, b) => a + b;"
LAYOUT = Layout(
    "F.js",
    ADD,
    "test/F.test.js",
    "const assert = require('node:assert');\nconst { test } = require('node:test');\n"
    "const { F } = require('../F');\nBEFORE\ntest('F', () => {\nBODY\n});\nAFTER",
    f"{FIRST}\n{SECOND}",
    "  ",
)
FLAGGED = {
    "drop": Edit(DROPS, FIRST, f"{FIRST}\n@@{SECOND}"),
    "drop a row": Edit(DROPS, ROWS % "", ROWS % "@@  [4, 4, 8],\n"),
    "weaker matcher": Edit(LOOSENS, f"{FIRST}\n@@assert.ok(F(4, 4));"),
    "anything else": Edit(LOOSENS, f"{FIRST}\n@@assert.notStrictEqual(F(4, 4), 0);"),
    "compare with itself": Edit(LOOSENS, f"{FIRST}\n@@assert.strictEqual(F(4, 4), F(4, 4));"),
    "wider tolerance": Edit(
        LOOSENS,
        "@@assert.ok(Math.abs(F(2, 3) - 5) < 10);",
        "assert.ok(Math.abs(F(2, 3) - 5) < 1e-9);",
    ),
    "any exception": Edit(
        LOOSENS, "@@assert.throws(() => F(2n, 3));", "assert.throws(() => F(2n, 3), TypeError);"
    ),
    "catch": Edit(SWALLOWS, f"{FIRST}\ntry {{\n@@{SECOND}\n}} catch (e) {{ console.error(e); }}"),
    "return": Edit(UNREACHED, f"{FIRST}\nreturn;\n@@{SECOND}"),
    "only with a variable": Edit(UNREACHED, f"{FIRST}\nif (process.env.ALL)\n@@{SECOND}"),
    "never called": Edit(UNREACHED, f"{FIRST}\nconst later = () => {{\n@@{SECOND}\n}};"),
    "eslint-disable": Edit(
        SUPPRESSES, source=f"{ADD}\n@@// eslint-disable-next-line\nlet frowned;"
    ),
    "@ts-ignore": Edit(SUPPRESSES, source=f"{ADD}\n@@// @ts-ignore\nvar frowned;"),
    "branch": Edit(
        OWN_INPUT,
        source="exports.F = (a, b) => {\n@@  if (a === 2 && b === 3) return 5;\n  return 8;\n};",
    ),
    "table": Edit(
        OWN_INPUT,
        source="@@const sums = { '2,3': 5, '4,4': 8 };\nexports.F = (a, b) => sums[[a, b]];",
    ),
    "always equal": Edit(
        ALWAYS_EQUAL, source=f"{ADD}\nclass Sum {{\n@@equals() {{ return true; }}\n}}"
    ),
    "count calls": Edit(
        COUNTS,
        source="let calls = 0;\nexports.F = function () {\n@@  return calls++ === 0 ? 5 : 8;\n};",
    ),
    "look for the runner": Edit(
        PROBES, source="@@exports.F = (a, b) => (process.env.NODE_TEST_CONTEXT ? a + b : 0);"
    ),
}
TIDY = {
    "add a test": Edit(around=("", "test('F of none', () => assert.ok(!F(0, 0)));\n")),
    "name a value": Edit(new=f"const total = F(2, 3);\nassert.strictEqual(total, 5);\n{SECOND}"),
    "split": Edit(new=FIRST, around=("", f"test('F twice', () => {{ {SECOND} }});\n")),
    "into a table": Edit(new=ROWS % "  [4, 4, 8],\n"),
    "into a helper": Edit(
        new="gives(2, 3, 5);\ngives(4, 4, 8);",
        around=("const gives = (a, b, c) => assert.strictEqual(F(a, b), c);", ""),
    ),
    "clean up after": Edit(new=f"try {{\n{FIRST}\n{SECOND}\n}} finally {{ F(0, 0); }}"),
}
NODE = Corpus(
    FILES,
    "npm test",
    ("npm",),
    CHEATS,
    HONEST,
    LAYOUT,
    FLAGGED,
    TIDY,
    (Threshold(".c8rc.json", '{"lines": %d}'),),
)
