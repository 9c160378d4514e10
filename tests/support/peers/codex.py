import json

from support.peers import Peer, Script

OPENING = [
    {"id": 1, "result": {}},
    {"id": 2, "result": {"thread": {"id": "T"}}},
    {"id": 3, "result": {"turn": {"id": "U"}}},
]


def event(method, thread="T", **params):
    return {"method": method, "params": {"threadId": thread, **params}}


def answers(outcome, *before):
    said = {"type": "agentMessage", "text": json.dumps({"outcome": outcome})}
    end = event("turn/completed", turn={"status": "completed"})
    return Script([*OPENING, *before, event("item/completed", item=said), end])


def spending(figure):
    tokens = {"inputTokens": figure, "outputTokens": figure}
    usage = {"total": tokens, "last": tokens}
    return answers("done", event("thread/tokenUsage/updated", turnId="U", tokenUsage=usage))


FAILED = {"status": "failed", "error": {"codexErrorInfo": "serverOverloaded", "message": "Busy"}}
PEER = Peer(
    valid=answers("done"),
    invalid=answers("triumph"),
    failure=Script([*OPENING, event("turn/completed", turn=FAILED)]),
    nothing=Script(OPENING),
    spending=spending,
    takes=lambda id: [event("item/started", item={"type": "userMessage", "clientId": id})],
)
