"""Scripted agents for every role. What each does is chosen by the id of its turn."""

import json


def says(outcome, **fields):
    return result(outcome=outcome, **fields)


def result(**fields):
    return f"result '{json.dumps(fields)}'"


def acts(*actions, summary=""):
    return result(summary=summary, actions=list(actions))


def add(id, **fields):
    return {"do": "add", "id": id, "title": f"Do {id}", **fields}


FINISH = acts({"do": "finish"})
APPROVE = result(verdict="approve", summary="Fine")
OWN_FILE = 'echo "$MIDWATCH_TURN" >> "${MIDWATCH_TASK#g/}.txt"'


def team(project, turns=None, config=""):
    """`turns` maps shell patterns such as `t1/2` or `leader/*` to scripts, first match first.

    Otherwise a leader finishes, a reviewer approves, and a worker writes a file of its own.
    """
    scripts = dict(turns or {})
    for pattern, script in (("leader/*", FINISH), ("*/review/*", APPROVE), ("*", OWN_FILE)):
        scripts.setdefault(pattern, script)
    cases = "".join(f"{pattern})\n{script}\n;;\n" for pattern, script in scripts.items())
    keep = 'cp "$MIDWATCH_BRIEF" "$SCRATCH/$(echo "$MIDWATCH_TURN" | tr / -).md"'
    project.agent(f'{keep}\ncase "${{MIDWATCH_TURN#g/}}" in\n{cases}esac', config=config)


def brief(project, turn):
    return (project.scratch / f"g-{turn.replace('/', '-')}.md").read_text()


def checklist(project, number):
    project.write({"tasks.md": "".join(f"- [ ] Task {n + 1}\n" for n in range(number))})
    return "--tasks", "tasks.md"
