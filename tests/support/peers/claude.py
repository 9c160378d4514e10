from support.peers import Peer, Script

INIT = {"type": "system", "subtype": "init", "session_id": "T"}


def ends(**fields):
    return Script([INIT, {"type": "result", "subtype": "success", "is_error": False, **fields}])


def spending(figure):
    model = dict.fromkeys(("inputTokens", "outputTokens", "costUSD"), figure)
    return ends(structured_output={"outcome": "done"}, model_usage_since_last_result={"m": model})


PEER = Peer(
    valid=ends(structured_output={"outcome": "done"}),
    invalid=ends(structured_output={"outcome": "triumph"}),
    failure=ends(is_error=True, errors=["Busy"], api_error_status=500),
    nothing=Script([INIT]),
    spending=spending,
    takes=lambda id: [{"type": "command_lifecycle", "command_uuid": id, "state": "started"}],
)
