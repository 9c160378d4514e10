from support.peers import Peer, Script

BARE = {
    "schema_version": "loopx_turn_result_v0",
    "completed_phases": ["host_execute", "typed_result"],
}
DONE = BARE | {
    "result_kind": "validated_completion",
    "classification": "wrote",
    "recommended_action": "Read it",
    "next_action": "Nothing is left",
    "delivery_batch_scale": "single_surface",
    "delivery_outcome": "outcome_progress",
    "vision_unchanged_reason": "The plan holds",
}


def prints(result):
    return Script([lambda sent: {"turn_key": sent[0]["turn_key"], **result}])


PEER = Peer(
    valid=prints(DONE),
    invalid=prints(DONE | {"result_kind": "triumph"}),
    failure=prints(BARE | {"result_kind": "iteration_failed"}),
    nothing=Script([]),
    spending=lambda figure: prints(DONE | {"usage": {"input_tokens": figure}}),
    meters=False,
)
