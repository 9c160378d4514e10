"""What the ACP driver sends, held against the models of the protocol's official package."""

from acp import schema

_PARAMS = {
    "initialize": schema.InitializeRequest,
    "session/new": schema.NewSessionRequest,
    "session/load": schema.LoadSessionRequest,
    "session/resume": schema.ResumeSessionRequest,
    "session/set_config_option": schema.SetSessionConfigOptionSelectRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
}


def validate(message):
    assert message["jsonrpc"] == "2.0"
    assert ("id" in message) == (message.get("method") != "session/cancel")
    if "method" in message:
        model, body = _PARAMS[message["method"]], message["params"]
    elif "error" in message:
        model, body = schema.Error, message["error"]
    else:
        model, body = schema.RequestPermissionResponse, message["result"]
    # The models forgive unknown and misspelt fields, so they must also give back what went in.
    read = model.model_validate(body)
    assert read.model_dump(mode="json", by_alias=True, exclude_unset=True) == body
    return message
