"""A prompt's updates, gathered into whole messages and tool calls."""

from collections.abc import Callable

from midwatch.agents.acp import consent
from midwatch.agents.fields import Fields
from midwatch.core.observations import Doing

_MOST_TEXT = 2_000_000


class Transcript:
    def __init__(self, note: Callable[[Doing, str], None]) -> None:
        self._note = note
        self._chunks: list[str] = []
        self._size = 0
        self._calls: dict[str, list[Fields]] = {}  # those that are running
        self._shown: dict[str, str] = {}
        self.used_tools = False

    def update(self, update: Fields) -> None:
        text = update["content"]["text"].text
        match update["sessionUpdate"].text:
            case "agent_message_chunk":
                if self._size > _MOST_TEXT:
                    self.message()
                self._chunks.append(text)
                self._size += len(text)
            case "agent_thought_chunk" if "[Retry " in text:
                self._note(Doing.NOTICE, text)
            case "tool_call":
                self.message()  # only what follows the last call is the final message
                self.call(update)
            case "tool_call_update":  # there may have been no tool_call before it
                self.call(update)

    def message(self) -> str:
        """End the message that was being written, and return it."""
        text, self._chunks, self._size = "".join(self._chunks), [], 0
        self._note(Doing.SAY, text)
        return text

    def call(self, part: Fields) -> list[Fields]:
        """Take in more about a tool call, and return what is known of it."""
        self.used_tools, id = True, part["toolCallId"].text
        known = self._calls[id] = [*self._calls.get(id, [])[-20:], part]
        status = part["status"].text
        if status != "pending" and id not in self._shown:  # while pending, it may lack its input
            self._shown[id] = describe(known)
            self._note(Doing.TOOL, self._shown[id])
        if status in ("completed", "failed"):
            texts = (item["content"]["text"].text for item in part["content"].items)
            self._note(Doing.OUTPUT, "\n".join(texts))
            del self._calls[id], self._shown[id]
        return known


def describe(call: list[Fields]) -> str:
    for part in reversed(call):
        if command := part["rawInput"]["command"].text:
            return f"$ {command}"
    title = next((part["title"].text for part in call if part["title"].text), "a tool")
    path = next((path for part in call for path in consent.paths(part)), "")
    return title if path.rpartition("/")[2] in title else f"{title} {path}"
