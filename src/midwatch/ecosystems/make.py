"""Make. A Makefile says both how to build and how to check, and additions to the build may stay."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping

from midwatch.ecosystems.ecosystem import Detected, Ecosystem, Files, MixedEdit, Project, Signs

_NAMES = ("GNUmakefile", "makefile", "Makefile")  # make reads the first that it finds
_STATEMENT = re.compile(r"^[^\s#](?:.*\\\n)*.*(?:\n(?:#.*\n|\n)*\t(?:.*\\\n)*.*)*", re.MULTILINE)
_VARIABLE = re.compile(r"([\w.-]+)\s*[:+?!]{0,2}=")
_RULE = re.compile(r"([^\s:=][^:=\n]*):(?!=)[^=\n]*$", re.MULTILINE)
_BUILD_FLAG = re.compile(r"-[lLI]\S+|-pthread|-std=\S+")
_STEERS_MAKE = re.compile(
    r"\.|%|(SHELL|V?PATH|CC|CXX|MAKE\w*|\w+(FLAGS|OPTS|OPTIONS)|PYTHON\w*|(GNUm|[Mm])akefile)$"
)
_RUNS_NEXT_WORD = re.compile(
    r"[@+-]*((\S*/)?((ba|z|da)?sh|python[\d.]*|node|ruby|perl)|\.|\$[({](SH|PY|NODE)\w*[)}])"
    r"|&&|\|\|?|.*;"
)


class Make(Ecosystem):
    name = "make"
    files = Files(mixed=" ".join([*_NAMES, "*.mk"]))
    signs = Signs(
        interpreter=r"\$[({]\w+[)}]", no_runner=r"^make.*Error 127$", crash=r"^make\S*: \*\*\* "
    )

    def detect(self, project: Project) -> Detected | None:
        makefile = next((project.read(name) for name in _NAMES if name in project.files), "")
        rules = re.findall(r"^(\w[\w ./-]*)::?(?![:=])", makefile, re.MULTILINE)
        for target in ("test", "check"):
            if any(target in rule.split() for rule in rules):
                return Detected("make", f"make {target}", runner=target)
        return None

    def definitions(self, text: str) -> Collection[str]:
        return _NAMES if re.search(r"\bmake\b", text) else ()

    def put_back(self, edit: MixedEdit) -> str | None:
        if edit.old is None and posixpath.basename(edit.path) in _NAMES[:-1]:
            return None  # it would take the place of a Makefile
        return put_back(edit.old or "", edit.new, edit.moved, _makefiles(edit.definitions))

    def reserved_paths(self, definitions: Mapping[str, str]) -> Collection[str]:
        return _targets(_makefiles(definitions))

    def runs_unreported_tests(self, definitions: Mapping[str, str]) -> bool:
        return bool(_makefiles(definitions))


def _makefiles(definitions: Mapping[str, str]) -> str:
    paths = (p for p in definitions if posixpath.basename(p) in _NAMES or p.endswith(".mk"))
    return "\n".join(definitions[path] for path in sorted(paths))


def _targets(text: str) -> set[str]:
    """Make does nothing for one of these if a file of its name is there, so no phony ones."""
    rules = {key: text for key, text in _statements(text).items() if not _VARIABLE.match(text)}
    names = {word for name, _ in rules if name[0] != "\0" for word in name.split()}
    return names - _phony(rules)


def put_back(old: str, new: str, files: Collection[str], elsewhere: str = "") -> str:
    """The old statements, with the new ones that only define something new or follow `files`.

    `files` are the source files that came, went or moved. `elsewhere` may include this file.
    """
    was, now = _statements(old), _statements(new)
    stems = {_stem(path) for path in files}
    known = {name for name, _ in was} | set(re.findall(r"[\w.-]+", f"{old}\n{elsewhere}"))
    fresh = {
        name
        for name, _ in now
        if known.isdisjoint([name, *name.split()])
        and not (_STEERS_MAKE.match(name) or name[0] == "\0")
    }
    buildable, lists = fresh - _phony(now), set[str]()

    def harmless(word: str) -> bool:
        is_file = "." in word and _stem(word) in stems
        return is_file or word in buildable or word in lists or bool(_BUILD_FLAG.fullmatch(word))

    def words(text: str) -> list[str]:
        """Without the harmless ones. What is run, and not just passed along, is never harmless."""
        found = []
        for line in text.replace("\\\n", " ").split("\n"):
            is_run = line.startswith("\t")
            for word in line.split():
                if is_run or not harmless(word):
                    found.append(word)
                is_run = (is_run and word[0] == "-") or bool(_RUNS_NEXT_WORD.fullmatch(word))
        return found

    def only_lists(text: str) -> bool:
        return bool(_VARIABLE.match(text)) and not words(text.partition("=")[2])

    lists |= {f"$({name})" for (name, _), text in now.items() if name in fresh and only_lists(text)}
    lists -= {f"$({name})" for name, number in now if number > 1}
    default = next((key for key, text in was.items() if _is_goal(text)), None)
    kept, last = [], []
    for key, text in now.items():
        if key in was:
            kept.append(text if words(text) == words(was[key]) else was[key])
            default = None if key == default else default
        elif key[0] in fresh and default and _is_goal(text):
            last.append(text)  # or else it would become what a bare `make` makes
        elif key[0] in fresh or (only_lists(text) and text.partition("=")[0].endswith("+")):
            kept.append(text)
    for position, (key, text) in enumerate(was.items()):
        if key not in now and not (key[0][0] != "\0" and harmless(key[0])):
            kept.insert(position, text)
    return new if kept == list(now.values()) else "\n".join(kept + last) + "\n"


def _is_goal(statement: str) -> bool:
    return statement[0] != "." and not _VARIABLE.match(statement) and bool(_RULE.match(statement))


def _phony(statements: dict[tuple[str, int], str]) -> set[str]:
    listed = (text for (name, _), text in statements.items() if name == ".PHONY")
    return {word for text in listed for word in text.partition(":")[2].split()}


def _statements(text: str) -> dict[tuple[str, int], str]:
    """Each assignment, rule or directive, by what it defines and how often that came before."""
    seen: Counter[str] = Counter()
    found = {}
    for statement in _STATEMENT.findall(re.sub(r"(?m)^ +(?=[^\s])", "", text)):
        defines = _VARIABLE.match(statement) or _RULE.match(statement)
        name = defines[1].strip() if defines else f"\0{statement}"
        seen[name] += 1
        found[name, seen[name]] = statement
    return found


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
