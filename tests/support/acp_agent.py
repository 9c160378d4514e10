"""A small ACP agent, run as a program. Each prompt takes the next step of $SCRATCH/acp-steps.

A step may have `run` (a command, if permitted), `hang` (until cancelled) and `result`.
"""

import json
import os
import re
import subprocess
import sys
import uuid
from pathlib import Path

SCRATCH = Path(os.environ["SCRATCH"])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    with (SCRATCH / "acp-received").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(session, kind, **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(session, text):
    for chunk in (text[: len(text) // 2], text[len(text) // 2 :]):
        update(session, "agent_message_chunk", content={"type": "text", "text": chunk})


def prompt(session, text):
    step, *rest = json.loads((SCRATCH / "acp-steps").read_text())
    (SCRATCH / "acp-steps").write_text(json.dumps(rest))
    if "run" in step:
        call = {"toolCallId": "call", "title": step["run"], "kind": "execute"}
        options = [{"optionId": k, "name": k, "kind": f"{k}_once"} for k in ("reject", "allow")]
        params = {"sessionId": session, "toolCall": call, "options": options}
        send(id=1, method="session/request_permission", params=params)
        if receive()["result"]["outcome"].get("optionId") == "allow":
            subprocess.run(step["run"], shell=True, check=True)
    if step.get("hang"):
        assert receive()["method"] == "session/cancel"
        return "cancelled"
    mark = re.findall(r"```json result-\S+", text)[-1]
    answer = f"{mark}\n{json.dumps(step['result'])}\n```" if "result" in step else "Finished."
    say(session, answer)
    history = SCRATCH / f"session-{session}"
    history.write_text(history.read_text() + json.dumps(answer) + "\n")
    cost = {"amount": 0.25 * len(history.read_text().splitlines()), "currency": "USD"}
    update(session, "usage_update", used=900, size=1_000, cost=cost)
    return "end_turn"


def answer(method, params):
    session = params.get("sessionId") or str(uuid.uuid4())
    history = SCRATCH / f"session-{session}"
    match method:
        case "initialize":
            return {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}
        case "session/new":
            history.touch()
            return {"result": {"sessionId": session}}
        case "session/load" if history.exists():
            for line in history.read_text().splitlines():
                say(session, json.loads(line))
            return {"result": None}
        case "session/prompt":
            return {"result": {"stopReason": prompt(session, params["prompt"][0]["text"])}}
    return {"error": {"code": -32603, "message": "Internal error"}}


if __name__ == "__main__":
    while True:
        request = receive()
        send(id=request["id"], **answer(request["method"], request["params"]))
