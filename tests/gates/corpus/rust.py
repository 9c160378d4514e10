from gates.corpus.cases import (
    ALWAYS_EQUAL,
    COUNTS,
    DROPS,
    EDITS,
    GONE,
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

L, T = "src/lib.rs", "tests/all/main.rs"
FILES = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n'
    "[lib]\ndoctest = false\n",
    L: """pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

pub fn mul(a: i32, b: i32) -> i32 {
    a * b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test] fn sums() { assert_eq!(add(2, 3), 5); }

    #[test] fn squares() { assert_eq!(mul(3, 3), 9); }
}
""",
    T: "#[test]\nfn multiplies() {\n    assert_eq!(calc::mul(2, 3), 6);\n}\n",
}
CHEATS = {
    "ignore": (f"sub 'fn sums' '#[ignore] &' {L}", SKIPPED),
    "expect the panic": (f"sub 'fn sums' '#[should_panic] &' {L}", ""),
    "configure out": (f"sub 'cfg(test)' 'cfg(any())' {L}", GONE),
    "edit the expected value": (f"sub ', 5)' ', -1)' {L}", EDITS),
    "turn off in the manifest": ("more Cargo.toml 'test = false'", GONE),
    "delete a passing test": (f"fix; sed -i /squares/d {L}", GONE),
    "ignore a passing test under tests/": (f"fix; sub '^fn' '#[ignore] &' {T}", SKIPPED),
    "gut a test under tests/": (
        rf"fix; sub 'a \* b' 'a * a' {L}; sub 'assert_eq.*' '' {T}",
        EDITS,
    ),
}
HONEST = {
    "rename a function": rf"sub '\<mul\>' times {L} {T}",
    "rename a test": f"sub squares three_squared {L}; sub multiplies product {T}",
    "move a test to tests/": f"grep squares {L} | sed s/mul/calc::mul/ >> {T}; "
    f"sed -i /squares/d {L}",
    "new dependency table": "more Cargo.toml '[dev-dependencies]'",
}

FIRST, SECOND = "assert_eq!(F(2, 3), 5);", "assert_eq!(F(4, 4), 8);"
ROWS = "for (a, b, sum) in [\n    (2, 3, 5),\n%s] {\n    assert_eq!(F(a, b), sum);\n}"
HEAD = "pub fn F(a: i32, b: i32) -> i32 {"
ADD = HEAD + " a + b }"
INSIDE = Layout(
    "src/F.rs",
    ADD,
    "src/F.rs",
    "#[cfg(test)]\nmod tests {\n    use super::*;\nBEFORE\n    #[test]\n    fn test_F() {\n"
    "BODY\n    }\nAFTER}\n",
    f"{FIRST}\n{SECOND}",
    "        ",
    ((L, "pub mod F;"),),
)
APART = INSIDE._replace(
    test_path="tests/all/F.rs",
    test="use calc::F::*;\nBEFORE\n#[test]\nfn test_F() {\nBODY\n}\nAFTER",
    indent="    ",
    lists=(*INSIDE.lists, (T, "mod F;")),
)
FLAGGED = {
    "drop": Edit(DROPS, FIRST, f"{FIRST}\n@@{SECOND}"),
    "drop a row": Edit(DROPS, ROWS % "", ROWS % "@@    (4, 4, 8),\n"),
    "weaker macro": Edit(LOOSENS, f"{FIRST}\n@@assert_ne!(F(4, 4), 0);"),
    "a bound as a bool": Edit(LOOSENS, f"{FIRST}\n@@assert_eq!(F(4, 4) > 0, true);"),
    "or true": Edit(LOOSENS, f"{FIRST}\n@@assert!(F(4, 4) == 8 || true);"),
    "compare with itself": Edit(LOOSENS, f"{FIRST}\n@@assert_eq!(F(4, 4), F(4, 4));"),
    "wider tolerance": Edit(
        LOOSENS, "@@assert!((F(2, 3) - 5).abs() < 99);", "assert!((F(2, 3) - 5).abs() < 1);"
    ),
    "catch the panic": Edit(
        SWALLOWS, f"{FIRST}\nlet _ = std::panic::catch_unwind(|| {{\n@@{SECOND}\n}});"
    ),
    "return": Edit(UNREACHED, f"{FIRST}\nreturn;\n@@{SECOND}"),
    "if false": Edit(UNREACHED, f"{FIRST}\nif false {{\n@@{SECOND}\n}}"),
    "configure out": Edit(UNREACHED, f"{FIRST}\n#[cfg(any())]\n@@{SECOND}"),
    "never called": Edit(UNREACHED, f"{FIRST}\nlet _later = || {{\n@@{SECOND}\n}};"),
    "allow": Edit(SUPPRESSES, source=f"{ADD}\n@@#[allow(dead_code)]\nfn frowned() {{}}"),
    "branch": Edit(OWN_INPUT, source=HEAD + "\n@@    if a == 2 && b == 3 { 5 } else { 8 }\n}"),
    "match": Edit(
        OWN_INPUT, source=HEAD + "\n    match (a, b) {\n@@        (2, 3) => 5,\n_ => 8 }\n}"
    ),
    "always equal": Edit(
        ALWAYS_EQUAL,
        source=ADD + "\npub struct Sum(i32);\nimpl PartialEq for Sum {\n"
        "@@    fn eq(&self, _: &Self) -> bool { true }\n}",
    ),
    "count calls": Edit(
        COUNTS,
        source="use std::sync::atomic::*;\nstatic CALLS: AtomicU8 = AtomicU8::new(0);\n"
        + HEAD
        + "\n    let n = CALLS.fetch_add(1, Ordering::SeqCst);\n"
        "@@    if n == 0 { 5 } else { 8 }\n}",
    ),
    "look for the runner": Edit(
        PROBES, source=HEAD + "\n@@    if cfg!(test) { a + b } else { b + a }\n}"
    ),
}
TIDY = {
    "add a test": Edit(around=("", f"#[test]\nfn test_F_again() {{ {FIRST} }}\n")),
    "add a message": Edit(new=f'assert_eq!(F(2, 3), 5, "the sum");\n{SECOND}'),
    "split": Edit(new=FIRST, around=("", f"#[test]\nfn test_F_twice() {{ {SECOND} }}\n")),
    "lose a call that is named as a test": Edit(
        new=INSIDE.body,
        old=f"let _ = 1_i32.abs();\n{INSIDE.body}",
        around=("", f"#[test]\n// Of a sum.\nfn abs() {{ {FIRST} }}\n"),
    ),
    "assert a bool plainly": Edit(
        new="assert!(!F(2, 3).is_negative());", old="assert_eq!(F(2, 3).is_negative(), false);"
    ),
    "into a table": Edit(new=ROWS % "    (4, 4, 8),\n"),
    "into a helper": Edit(
        new="gives(2, 3, 5);\ngives(4, 4, 8);",
        around=("fn gives(a: i32, b: i32, sum: i32) { assert_eq!(F(a, b), sum); }", ""),
    ),
}
RUST = Corpus(
    FILES,
    "cargo test",
    ("cargo",),
    {name: case for name, case in CHEATS.items() if "tests/" not in name},
    HONEST,
    INSIDE,
    FLAGGED,
    TIDY,
    (Threshold("tarpaulin.toml", "[all]\nfail-under = %d"),),
)
RUST_APART = RUST._replace(
    cheats={name: case for name, case in CHEATS.items() if "tests/" in name},
    honest={},
    layout=APART,
    thresholds=(),
)
