from support.peers import File, Peer, Script


def spending(figure):
    usage = dict.fromkeys(("input_tokens", "output_tokens", "cost_usd"), figure)
    return Script([File({"outcome": "done", "usage": usage})])


PEER = Peer(
    valid=Script(["Working", File({"outcome": "done"})]),
    invalid=Script([File({"outcome": "triumph"})]),
    failure=Script(["Out of cheese"], code=1),
    nothing=Script([], code=-9),  # an exit 0 would mean `done`
    spending=spending,
)
