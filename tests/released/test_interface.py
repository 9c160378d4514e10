"""What users build on may grow, and may not shrink.

Each file in `interface/` has lines of `PLACE: NAME NAME ...`. With RECORD=1 the tests add what is
new to them. They never take a name out.
"""

import inspect
import json
import os
import warnings
from collections import defaultdict
from enum import Enum
from pathlib import Path

import msgspec

from midwatch import api
from support.interface import commands, configuration_keys, flags
from support.mcp_client import connected
from support.released import restore
from support.server import Server
from support.team import says, team

HERE = Path(__file__).parent
STORE = HERE / "stores" / "0.1.0"


def hold(name, found):
    """`found` has pairs of a place and a name there."""
    file, found = HERE / "interface" / f"{name}.txt", set(found)
    lines = (line.rpartition(": ") for line in file.read_text().splitlines())
    promised = {(place, name) for place, _, names in lines for name in names.split()}
    if os.environ.get("RECORD"):
        places = defaultdict(list)
        for place, added in sorted(promised | found):
            places[place].append(added)
        file.write_text("".join(f"{at}: {' '.join(names)}\n" for at, names in places.items()))
    elif new := found - promised:
        warnings.warn(f"Record these with `make record-interface`:\n{listed(new)}", stacklevel=2)
    gone = promised - found
    assert not gone, (
        f"These were released, and are gone:\n{listed(gone)}\n"
        "Put them back. For a new name, keep the old one too and run `make record-interface`."
    )


def listed(pairs):
    return "\n".join(f"  {place}: {name}" for place, name in sorted(pairs))


def fields(place, value):
    if isinstance(value, list):
        for item in value:
            yield from fields(f"{place}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield place, key
            yield from fields(f"{place}.{key}", item)


def schema_fields(place, schema, document, above=()):
    """By their path, so that a record may change its name."""
    if (link := schema.get("$ref")) and link not in above:
        target = document
        for step in link.split("/")[1:]:
            target = target[step]
        yield from schema_fields(place, target, document, (*above, link))
    for value in schema.get("enum", ()):
        yield place, f"={value}".replace(" ", "_")
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from schema_fields(place, option, document, above)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from schema_fields(f"{place}[]", schema[key], document, above)
    for key, item in schema.get("properties", {}).items():
        yield place, key
        yield from schema_fields(f"{place}.{key}", item, document, above)


def test_commands_and_flags():
    def found():
        for name, command in commands().items():
            yield "midwatch", name
            yield from ((name, flag) for flag in flags(command))
            for parameter in command.params:
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"{name} {parameter.opts[-1]}", choice

    hold("commands", found())


def test_configuration_keys():
    hold("configuration", ((table or "top", key) for table, key in configuration_keys()))


def test_the_python_api():
    def found(place, thing):
        if inspect.isfunction(thing):
            for at, parameter in enumerate(inspect.signature(thing).parameters.values()):
                by_name = parameter.kind is parameter.KEYWORD_ONLY
                yield f"{place}()", parameter.name if by_name else f"{at}={parameter.name}"
        elif issubclass(thing, Enum):
            yield from ((place, f"{member.name}={member.exit_code}") for member in thing)
        elif issubclass(thing, msgspec.Struct):
            schema = msgspec.json.schema(thing)
            yield from schema_fields(place, schema, schema)
            yield from ((place, name) for name in vars(thing) if not name.startswith("_"))
        else:
            for name in (*vars(thing), *inspect.get_annotations(thing)):
                if not name.startswith("_"):
                    yield place, name
                    if inspect.isfunction(member := getattr(thing, name, None)):
                        yield from found(f"{place}.{name}", member)

    inside = [pair for name in api.__all__ for pair in found(name, getattr(api, name))]
    hold("python", [*(("midwatch.api", name) for name in api.__all__), *inside])


def test_served_routes_and_metrics(project):
    restore(STORE, project)
    server = Server(project)
    document = server.get("/openapi.json")

    def found():
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                place = f"{method.upper()} {path}"
                yield path, method.upper()
                yield from ((f"{place} takes", one["name"]) for one in route.get("parameters", ()))
                parts = {"body": route.get("requestBody", {}), **route["responses"]}
                for part, about in parts.items():
                    for form in about.get("content", {}).values():
                        if part in ("body", "200", "201", "202"):
                            schema = form.get("schema", {})
                            yield from schema_fields(f"{place} {part}", schema, document)
        for page in ("/", "/new", "/activity", "/goals/g", "/goals/g/t1", "/goals/g/t1/1"):
            yield f"page {page}", str(server.request("GET", page).status)
        for line in server.request("GET", "/metrics").text.splitlines():
            if line.startswith("# TYPE"):
                yield "metrics", line.split()[2]

    hold("http", found())


def test_served_mcp_tools(project):
    with connected(project) as tools:
        offered = tools.portal.call(tools.client.list_tools).tools
    arguments = [
        pair
        for tool in offered
        for pair in schema_fields(tool.name, tool.input_schema, tool.input_schema)
    ]
    hold("mcp", [*(("tools", tool.name) for tool in offered), *arguments])


def test_printed_json_and_exit_codes(project):
    found, tried = [], set()

    def note(line, case=""):
        name, *args = line.split()
        tried.add(name)
        done = project.midwatch(name, *args, "--json", code=None)
        found.append((f"exit code of {line} {case}".strip(), str(done.returncode)))
        if done.stdout:
            found.extend(fields(f"{line} $", json.loads(done.stdout)))

    restore(STORE, project)
    project.git("init", "-q", "--bare", project.scratch / "remote.git")
    project.git("remote", "add", "origin", project.scratch / "remote.git")
    project.git("push", "origin", "trunk")
    project.commit({"Makefile": "test:\n\ttrue\n"})
    note("init")
    note("review g")
    team(project, {"t3/?": "echo mended > t3.txt"})
    for id in ("g", "g/t1", "g/t5", "g/t1/1", "g/t3/1", "g/t1/review/1", "g/q1"):
        note(f"show {id}")
    for line in ("status", "usage", "logs", "diff", "report", "verify", "doctor", "gc --dry-run"):
        note(line)
    note("show g/t99", "for an unknown id")
    note("run --no-wait", "with questions open")
    for line in ("answer g/q1 blue", "answer g/q2 Again", "add g More", "tell g/t6 Hello"):
        note(line)
    for line in ("pause g", "resume g", "cancel g/t6", "retry g/t6", "sync g"):
        note(line)
    note("run --max-turns 1", "at a limit")
    note("run --max-turns 50 --pr", "to the end")
    for line in ("pr", "merge", "archive g", "demo"):
        note(line)
    project.write({"more.md": "- [ ] One\n  - [ ] Two\n- [x] Three\n"})
    note("run --tasks more.md --dry-run")
    note("run Plan --goal d --draft --no-wait")
    note("start d")
    note("cancel d")
    note("run --goal d", "once cancelled")
    note("gc --older-than 0")
    note("drop g/t1", "once archived")
    project.agent(f"touch unwanted; {says('done', learned=['A fact'])}")
    project.midwatch("run", "Unwanted", "--goal", "u", "--no-check")
    for line in ("notes u", "notes --keep u/n1", "drop u/t2", "notes --drop u/n1", "drop u/t1"):
        note(line)
    project.git("update-ref", "-d", "refs/midwatch/g/t1/1")
    project.git("branch", "--force", "midwatch/g", "trunk~1")
    note("verify g", "with a problem")

    assert tried == {name for name, command in commands().items() if "--json" in flags(command)}
    hold("output", found)
