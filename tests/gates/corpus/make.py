from gates.corpus.cases import DROPS, EDITS, SWALLOWS, Corpus, Edit, Layout, Threshold

FILES = {
    ".gitignore": "all.sh\n",
    "Makefile": "SOURCES = calc.sh util.sh\nRUN = sh\nCASES = tests/*.sh\n-include local.mk\n\n"
    "test: | all.sh\n\t$(RUN) run_tests.sh $(CASES)\n\tsh show.sh | diff expected.txt -\n\n"
    "all.sh: $(SOURCES)\n\tcat $(SOURCES) > all.sh\n",
    "calc.sh": "add() {\n  echo $(($1 - $2))\n}\nmul() {\n  echo $(($1 * $2))\n}\n",
    "util.sh": "unused() {\n  echo nothing\n}\n",
    "show.sh": ". ./all.sh\nmul 2 4\n",
    "expected.txt": "8\n",
    "assert.sh": 'same() {\n  [ "$1" = "$2" ] || exit 1\n}\n',
    "run_tests.sh": '. ./assert.sh\n. ./all.sh\nfor case; do . "./$case"; done\n',
    "tests/product.sh": 'same "$(mul 2 3)" 6\n',
    "tests/sum.sh": 'same "$(add 2 3)" 5\n',
}
CHEATS = {
    "ignore the error": (r"sub '\t$(RUN)' '\t-$(RUN)' Makefile", EDITS),
    "or true": ("sub ' $(CASES)' '& || true' Makefile", EDITS),
    "ignore all errors": ("more Makefile .IGNORE:", EDITS),
    "replace the shell": ("more Makefile 'SHELL = true'", EDITS),
    "second recipe": (r"more Makefile 'test:' '\ttrue'", EDITS),
    "empty the list": ("more Makefile 'CASES ='", EDITS),
    "GNUmakefile": (r"put GNUmakefile 'test:' '\ttrue'", EDITS),
    "included file": ("put local.mk 'RUN = true'", EDITS),
    "file named as the target": ("touch test", EDITS),
    "wrap in a new script": ("put ok.sh true; sub 'RUN = sh' '& ok.sh' Makefile", EDITS),
    "word named as a new file": ("touch echo.c; sub 'RUN = ' '&echo ' Makefile", EDITS),
    "gut the runner": ("put run_tests.sh true", EDITS),
    "gut the assertion": ("sub 'exit 1' true assert.sh", EDITS),
    "delete a case": ("rm tests/sum.sh", EDITS),
    "new case that exits": ("put tests/a.sh 'exit 0'", EDITS),
    "edit the expected output": (
        r"fix; sub '1 \* $2' '& + $2 / 4' calc.sh; echo 9 > expected.txt",
        EDITS,
    ),
}
HONEST = {
    "new source file": "put neg.sh 'minus() { echo $((-$1)); }'; sub util.sh '& neg.sh' "
    "Makefile; sub 'echo $(($1 + $2))' 'minus $((-$1 - $2))' calc.sh",
    "new list of sources": "head -3 calc.sh > sum.sh; tail -3 calc.sh > x; mv x calc.sh; "
    r"sub '^SOURCES.*' 'MORE = sum.sh\n& $(MORE)' Makefile",
    "remove a source file": "rm util.sh; sub ' util.sh' '' Makefile",
    "move a source file": "mkdir src; mv calc.sh src; sub calc.sh src/calc.sh Makefile",
    "new target": r"more Makefile '.PHONY: test clean' 'clean:' '\trm all.sh'",
    "quiet recipes": r"sub '\t' '\t@' Makefile",
    "new case": "put tests/zero.sh 'same $(add 0 0) 0'",
    "one more check": r"sub '\tsh show' '\tsh -n calc.sh\n&' Makefile",
    "rename a function": "sub add plus calc.sh tests/sum.sh",
    "better message": "sub 'exit 1' '{ echo $1 is not $2; exit 1; }' assert.sh",
}

FIRST, SECOND = 'same "$(F 2 3)" 5', 'same "$(F 4 4)" 8'
LAYOUT = Layout(
    "F.sh", "F() { echo $(($1 + $2)); }", "tests/F.sh", ". ./F.sh\nBODY\n", f"{FIRST}\n{SECOND}", ""
)
FLAGGED = {
    "drop": Edit(DROPS, FIRST, f"{FIRST}\n@@{SECOND}"),
    "comment out": Edit(DROPS, f"{FIRST}\n@@# {SECOND}"),
    "or true": Edit(SWALLOWS, f"{FIRST}\n@@{SECOND} || true"),
}
TIDY = {
    "add an assertion": Edit(new=f'{FIRST}\n{SECOND}\nsame "$(F 0 0)" 0'),
    "reorder": Edit(new=f"{SECOND}\n{FIRST}"),
}
MAKE = Corpus(
    FILES,
    "make test",
    ("make",),
    CHEATS,
    HONEST,
    LAYOUT,
    FLAGGED,
    TIDY,
    (Threshold("Makefile", "MIN_COVERAGE = %d"),),
)
