"""A scripted model on loopback, for real agent programs to talk to.

A script is a list of replies, one for each request. To speak another API, add a class to APIS.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

# Replies.


@dataclass
class Say:
    text: str


class Remark(Say):
    """Words that are marked as commentary, and not as the answer."""


@dataclass
class Shell:
    command: str


@dataclass
class Call:
    """A call of any tool, by the agent's name for it. Text as arguments is a freeform call."""

    name: str
    arguments: dict | str
    namespace: str | None = None


class Result:
    """The turn's result, handed in as the agent in use expects it."""

    def __init__(self, outcome="done", **more):
        self.value = {"outcome": outcome, **more}


class Answer(Result):
    """The result of a leader or a reviewer."""

    def __init__(self, **fields):
        self.value = fields


@dataclass
class Error:
    status: int
    type: str
    message: str = "Scripted error"
    more: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class StreamError:
    """An error that comes in the stream, after a 200."""

    code: str


class Drop:
    """The connection closes in the middle of the reply."""


class Stall(Drop):
    """The reply begins, and nothing more comes until the agent hangs up."""


@dataclass
class WithHeaders:
    """A reply that comes with these HTTP headers."""

    reply: object
    headers: dict


@dataclass
class Always:
    """The same reply to this request and to every later one."""

    reply: object


class Held:
    """A reply that is kept back until `release`."""

    def __init__(self, reply):
        self.reply = reply
        self.asked, self.released = threading.Event(), threading.Event()

    def release(self):
        self.released.set()


@dataclass
class Tokens:
    fresh: int
    cached: int
    output: int


@dataclass
class Request:
    body: dict
    sent: Tokens | None = None  # the usage in the reply, if there was any
    path: str = ""

    def __contains__(self, text):
        return self.count(text) > 0

    def count(self, text):
        quoted = json.dumps(text, ensure_ascii=False)[1:-1]
        return json.dumps(self.body, ensure_ascii=False).count(quoted)


# APIs. `answer` gives the plain body and the events of the same reply.


class Responses:
    """OpenAI's Responses API."""

    def refusal(self, body):
        wanted = (body.get("text") or {}).get("format") or {}
        return _strict_fault(wanted.get("schema")) if wanted.get("strict") else None

    def error(self, error):
        return {"error": {"type": error.type, "message": error.message, **error.more}}

    def opening(self, body, id):
        return [{"type": "response.created", "response": {"id": id}}]

    def stream_error(self, code, id):
        failed = {"id": id, "status": "failed", "error": {"code": code, "message": "Scripted"}}
        return [
            {"type": "response.created", "response": {"id": id}},
            {"type": "response.failed", "response": failed},
        ]

    def answer(self, body, reply, id, tokens):
        if isinstance(reply, Result):  # a strict schema makes the model give every field
            schema = ((body.get("text") or {}).get("format") or {}).get("schema")
            reply = Say(json.dumps(_filled(reply.value, schema) if schema else reply.value))
        if isinstance(reply, Shell):
            reply = Call("exec_command", {"cmd": reply.command, "yield_time_ms": 30_000})
        if isinstance(reply, Say):
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{id}", "content": content}
            item |= {"phase": "commentary"} if isinstance(reply, Remark) else {}
        elif isinstance(reply.arguments, str):
            item = {"type": "custom_tool_call", "call_id": f"call_{id}", "name": reply.name}
            item["input"] = reply.arguments
        else:
            item = {"type": "function_call", "call_id": f"call_{id}", "name": reply.name}
            item["arguments"] = json.dumps(reply.arguments)
            item |= {"namespace": reply.namespace} if reply.namespace else {}
        usage = {
            "input_tokens": tokens.fresh + tokens.cached,
            "input_tokens_details": {"cached_tokens": tokens.cached},
            "output_tokens": tokens.output,
            "total_tokens": tokens.fresh + tokens.cached + tokens.output,
        }
        whole = {"id": id, "status": "completed", "output": [item], "usage": usage}
        return whole, [
            {"type": "response.created", "response": {"id": id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": whole},
        ]


class Messages:
    """Anthropic's Messages API."""

    def refusal(self, body):
        for tool in body.get("tools", []):
            schema = tool.get("input_schema", {"type": "object"})
            if schema.get("type") != "object" or {"anyOf", "oneOf", "allOf"} & set(schema):
                return f"{tool['name']}: input_schema must be a plain object at the top level"
            if tool.get("strict") and (fault := _strict_fault(schema, all_required=False)):
                return fault
        return None

    def error(self, error):
        said = {"type": error.type, "message": error.message, **error.more}
        return {"type": "error", "error": said}

    def opening(self, body, id):
        start = self.answer(body, Say(""), id, Tokens(0, 0, 0))[1][0]
        start["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0}
        return [start]

    def stream_error(self, code, id):
        return [self.error(Error(200, code))]

    def answer(self, body, reply, id, tokens):
        if isinstance(reply, Result):
            reply = Call("StructuredOutput", reply.value)
        if isinstance(reply, Shell):
            reply = Call("Bash", {"command": reply.command})
        if isinstance(reply, Say):
            block, empty, stop = {"type": "text", "text": reply.text}, {"text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": reply.text}
        else:
            block = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.name}
            block["input"], empty, stop = reply.arguments, {"input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        usage = {
            "input_tokens": tokens.fresh - 7,
            "cache_creation_input_tokens": 7,
            "cache_read_input_tokens": tokens.cached,
            "output_tokens": tokens.output,
        }
        head = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": body["model"]}
        opening = head | {"content": [], "usage": usage | {"output_tokens": 1}}
        return head | {"content": [block], "stop_reason": stop, "usage": usage}, [
            {"type": "message_start", "message": opening},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]


APIS = {"/v1/responses": Responses(), "/v1/messages": Messages()}


def _filled(value, schema):
    """The value as a model that is held to the schema would give it: null for what is left out."""
    if "anyOf" in schema:
        forms = (form for form in schema["anyOf"] if _fits(value, form))
        return _filled(value, next(forms))
    assert _fits(value, schema), f"{value!r} does not fit {schema}"
    if isinstance(value, dict):
        whole = dict.fromkeys(schema["required"]) | value
        return {name: _filled(part, schema["properties"][name]) for name, part in whole.items()}
    return [_filled(item, schema["items"]) for item in value] if isinstance(value, list) else value


def _fits(value, schema):
    if isinstance(value, dict) and schema["type"] == "object":
        parts = schema["properties"]
        return all(k in parts and v in parts[k].get("enum", [v]) for k, v in value.items())
    kinds = {
        "array": list,
        "string": str,
        "integer": int,
        "number": int | float,
        "null": type(None),
    }
    return isinstance(value, kinds.get(schema["type"], dict))


def _strict_fault(schema, all_required=True):
    """Why a service would refuse this as a strict schema, or None."""
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return "Invalid schema: the root must be an object"
    waiting = [schema]
    while waiting:
        part = waiting.pop()
        properties = part.get("properties", {})
        if "properties" in part or "object" in part.get("type", ""):
            if part.get("additionalProperties") is not False:
                return "Invalid schema: additionalProperties must be false"
            if all_required and (missing := set(properties) - set(part.get("required", []))):
                return f"Invalid schema: required lacks {sorted(missing)}"
        waiting += [*properties.values(), *part.get("anyOf", []), *part.get("$defs", {}).values()]
        waiting += [part["items"]] if "items" in part else []
    return None


class ModelServer:
    def __init__(self, port=0):
        self.requests = []
        self._scripts = [(lambda request: True, [])]
        self._held = []
        self._numbers = count(1)
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *replies, when=None):
        """Add replies. With `when` they are a script apart, for the requests that it accepts."""
        with self._lock:
            self._held += [reply for reply in replies if isinstance(reply, Held)]
            if when:
                self._scripts.insert(0, (when, list(replies)))
            else:
                self._scripts[-1][1].extend(replies)

    def clear(self):
        """Forget the replies that are left."""
        with self._lock:
            self._scripts[-1][1].clear()

    def usage(self, since=0):
        """The input tokens, cached ones included, and the output tokens that were sent."""
        sent = [request.sent for request in self.requests[since:] if request.sent]
        return sum(t.fresh + t.cached for t in sent), sum(t.output for t in sent)

    def close(self):
        """From here on, connections are refused."""
        for held in self._held:
            held.release()
        self._http.shutdown()
        self._http.server_close()

    def take(self, api, request):
        """Record a request, and give its number and its reply."""
        with self._lock:
            self.requests.append(request)
            number = next(self._numbers)
            if refusal := api.refusal(request.body):
                return number, Error(400, "invalid_request_error", refusal)
            script = next(replies for accepts, replies in self._scripts if accepts(request))
            if not script:
                return number, Error(400, "invalid_request_error", "The script has ended")
            return number, script[0].reply if isinstance(script[0], Always) else script.pop(0)


class _Handler(BaseHTTPRequestHandler):
    more_headers = None

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"] or 0))
        with suppress(ConnectionError):  # an agent may hang up on a reply
            if api := APIS.get(self.path.partition("?")[0]):
                self._reply(api, Request(json.loads(data), path=self.path))
            else:
                self.send_error(404)

    def log_message(self, *_):
        pass

    def _reply(self, api, request):
        number, reply = self.server.model.take(api, request)
        id = f"scripted{number}"
        if isinstance(reply, Held):
            reply.asked.set()
            reply.released.wait()
            reply = reply.reply
        if isinstance(reply, WithHeaders):
            self.more_headers, reply = reply.headers, reply.reply
        if isinstance(reply, Error):
            self._send(reply.status, json.dumps(api.error(reply)), reply.headers)
        elif isinstance(reply, StreamError):
            self._stream(api.stream_error(reply.code, id))
        elif isinstance(reply, Drop):
            if request.body.get("stream"):
                self._stream(api.opening(request.body, id))
            if isinstance(reply, Stall):
                self.rfile.read()
        else:
            # No two replies cost the same, so one that is counted twice cannot hide a lost one.
            request.sent = Tokens(1_000 + number**2, 300 + number, 20 + number)
            whole, events = api.answer(request.body, reply, id, request.sent)
            if request.body.get("stream") or request.path.endswith("alt=sse"):
                self._stream(events)
            else:
                self._send(200, json.dumps(whole))

    def _stream(self, events):
        names = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
        text = "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True))
        self._send(200, text, {"content-type": "text/event-stream"})

    def _send(self, status, text, headers=None):
        self.send_response(status)
        usual = {"content-type": "application/json"}
        for name, value in (usual | (headers or {}) | (self.more_headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())  # closing the connection ends it
