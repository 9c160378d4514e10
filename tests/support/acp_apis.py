"""The model APIs that Gemini CLI and OpenCode call, for the scripted model."""

import json
import re

from support.model_server import APIS, Call, Result, Say, Shell

GEMINI_MODEL = "gemini-2.5-pro"


def _plain(body, reply, shell):
    """A result goes in a block with the latest mark that the prompts have shown."""
    if isinstance(reply, Result):
        mark = re.findall(r"```json result-[\w-]+", json.dumps(body))[-1]
        return Say(f"That is all.\n\n{mark}\n{json.dumps(reply.value)}\n```")
    if isinstance(reply, Shell):
        return Call(shell, {"command": reply.command, "description": "A step"})
    return reply


class ChatCompletions:
    """OpenAI's Chat Completions API."""

    def refusal(self, body):
        return None

    def error(self, error):
        return {"error": {"type": error.type, "message": error.message, **error.more}}

    def answer(self, body, reply, id, tokens):
        reply = _plain(body, reply, "bash")
        if isinstance(reply, Say):
            said, stop = {"content": reply.text}, "stop"
        else:
            function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
            said, stop = {"tool_calls": [call]}, "tool_calls"
        usage = {
            "prompt_tokens": tokens.fresh + tokens.cached,
            "prompt_tokens_details": {"cached_tokens": tokens.cached},
            "completion_tokens": tokens.output,
        }

        def body_with(key):
            choice = {"index": 0, key: {"role": "assistant", **said}, "finish_reason": stop}
            return {"id": id, "model": body["model"], "choices": [choice], "usage": usage}

        return body_with("message"), [body_with("delta")]


class GenerateContent:
    """Google's Gemini API."""

    def refusal(self, body):
        return None

    def error(self, error):
        return {"error": {"code": error.status, "status": error.type, "message": error.message}}

    def answer(self, body, reply, id, tokens):
        reply = _plain(body, reply, "run_shell_command")
        if isinstance(reply, Say):
            part = {"text": reply.text}
        else:
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": tokens.fresh + tokens.cached,
            "cachedContentTokenCount": tokens.cached,
            "candidatesTokenCount": tokens.output,
            "totalTokenCount": tokens.fresh + tokens.cached + tokens.output,
        }
        whole = {"responseId": id, "candidates": [candidate], "usageMetadata": usage}
        return whole, [whole]


APIS["/v1/chat/completions"] = ChatCompletions()
APIS[f"/v1beta/models/{GEMINI_MODEL}:streamGenerateContent"] = GenerateContent()
