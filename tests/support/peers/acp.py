import json

from support.peers import PROMPT, Peer, Script


def peer(name, meters):
    """Tokens count only from a program whose figures are known to span the whole turn."""
    opening = [
        {"id": 1, "result": {"protocolVersion": 1, "agentInfo": {"name": name}}},
        {"id": 2, "result": {"sessionId": "S"}},
    ]

    def answers(outcome, id=3, **more):
        text = f"```json result-{PROMPT}\n{json.dumps({'outcome': outcome})}\n```"
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        return [
            {"method": "session/update", "params": {"sessionId": "S", "update": chunk}},
            {"id": id, "result": {"stopReason": "end_turn", **more}},
        ]

    def spending(figure):
        usage = {"inputTokens": figure, "outputTokens": figure}
        return Script([*opening, *answers("done", usage=usage)])

    return Peer(
        valid=Script([*opening, *answers("done")]),
        invalid=Script([*opening, *answers("triumph"), *answers("triumph", id=4)]),
        failure=Script([*opening, {"id": 3, "error": {"code": 500, "message": "Busy"}}]),
        nothing=Script(opening),
        spending=spending,
        meters=meters,
    )


PEER = peer("some-agent", meters=False)
