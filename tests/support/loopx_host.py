"""A scripted LoopX host and a validator, which know nothing of Midwatch."""

import json
import shlex
import sys

from support.peers.loopx import DONE

# Each launch keeps its request and follows the next step of the plan; the last repeats.
HOST = """
import fcntl, json, os, re, subprocess, sys
text, scratch = sys.stdin.read(), sys.argv[1]
with open(f"{scratch}/requests", "a+") as log:
    fcntl.flock(log, fcntl.LOCK_EX)  # or two at once could take one step
    print(text.strip(), file=log, flush=True)
    log.seek(0)
    number = len(log.readlines())
plan = json.load(open(f"{scratch}/plan"))
step = plan[min(number, len(plan)) - 1]
key = re.match(r'{[^{]*"turn_key":"(sha256:[0-9a-f]{64})"', text)[1]
name = key[-12:]
result = json.dumps({"turn_key": key, **step["result"]}, ensure_ascii=False)
env = os.environ | {"NAME": name, "RESULT": result.replace("$NAME", name)}
sys.exit(subprocess.run(["/bin/sh", "-c", step["does"]], env=env).returncode)
"""
# It passes only if the file that the result names is there.
VALIDATOR = """
import json, os, sys
result = json.load(sys.stdin)
with open(f"{sys.argv[1]}/validated", "a") as log:
    print(json.dumps(result), file=log)
sys.exit(not os.path.exists(result["summary"]))
"""
PRINT = 'printf "%s\\n" "$RESULT"'
WRITE = 'echo hello > "$NAME"'


def step(does=WRITE, base=DONE, then=PRINT, **fields):
    return {"does": f"{does}\n{then}", "result": base | {"summary": "$NAME"} | fields}


def host(project, *steps, config=""):
    """Configure the host as the agent `host`, and give its command."""
    (project.scratch / "host.py").write_text(HOST)
    (project.scratch / "plan").write_text(json.dumps(steps))
    command = [sys.executable, str(project.scratch / "host.py"), str(project.scratch)]
    entry = f'[agents.host]\nkind = "loopx"\ncommand = {json.dumps(command)}\n'
    project.write({"midwatch.toml": f"{config}\n{entry}"})
    return command


def validator(project):
    project.commit({"validate.py": VALIDATOR})
    return shlex.join([sys.executable, "validate.py", str(project.scratch)])


def logged(project, name):
    return [json.loads(line) for line in project.lines(name)]
