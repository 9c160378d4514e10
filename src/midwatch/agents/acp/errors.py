"""What a JSON-RPC error from an ACP agent means."""

import re

from midwatch.agents.driver import cause_of_status
from midwatch.agents.fields import Fields
from midwatch.core.failures import Cause

NO_METHOD = -32601
NO_LOGIN = -32000
NOT_TAKEN = (NO_LOGIN, -32002, -32600, NO_METHOD, -32602, -32700)

_NAMES = {"ProviderAuthError": Cause.ACCESS, "ContextOverflowError": Cause.CONTEXT}
# These say more than a status does: Google refuses a key with 400, and a spent quota with 429.
_SPECIFIC = {
    r"api.key not valid|(invalid|incorrect|missing) (x-)?(api.)?key": Cause.ACCESS,
    r"insufficient.(quota|balance|credit|funds)|credit balance|payment required": Cause.BILLING,
    r"usage limit|daily quota|exhausted your (daily|capacity)": Cause.USAGE_LIMIT,
    r"context.(length|window)|prompt is too long|input token count.*exceeds": Cause.CONTEXT,
}
# OpenCode passes on the service's words and drops its status.
_GENERAL = {
    r"unauthori[sz]ed|forbidden|authentication": Cause.ACCESS,
    r"rate.limit|too many requests": Cause.RATE_LIMIT,
    r"exceeded your current quota": Cause.BILLING,
    r"overloaded|unavailable|server.(had an )?error|bad gateway": Cause.AVAILABILITY,
    r"fetch failed|(cannot|unable to) connect|econn|socket|timed out": Cause.TRANSPORT,
    r"invalid.request|bad request": Cause.INVALID_REQUEST,
}


def message(error: Fields) -> str:
    parts = (error["message"].text, error["data"]["details"].text, error["data"].text)
    return ": ".join(filter(None, parts)) or "an error without a message"


def cause(error: Fields) -> Cause:
    code, said = error["code"], message(error).lower()
    if code.value == NO_LOGIN:
        return Cause.ACCESS
    status = code.number if 400 <= (code.number or 0) < 600 else None
    general = _phrased(_GENERAL, said)
    if status == 500 and general is Cause.TRANSPORT:  # Gemini CLI's code where there was no reply
        return general
    return (
        _NAMES.get(error["data"]["errorName"].text)
        or _phrased(_SPECIFIC, said)
        or cause_of_status(status)
        or general
        or (Cause.INVALID_REQUEST if code.value in NOT_TAKEN else Cause.UNKNOWN)
    )


def _phrased(table: dict[str, Cause], said: str) -> Cause | None:
    return next((cause for words, cause in table.items() if re.search(words, said[:4_000])), None)
