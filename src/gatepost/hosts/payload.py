"""What arrives on the hook's standard input. Three hosts share this shape, and the shims of the others adopt it."""

import json
from typing import Annotated, Any, TypeVar

import msgspec

Json = dict[str, Any]
T = TypeVar("T")


class Unreadable(Exception):
    """The message completes "Gatepost could not decide: ..."."""


class McpContext(msgspec.Struct, frozen=True):
    server_name: str
    tool_name: str


class Payload(msgspec.Struct, frozen=True, kw_only=True):
    hook_event_name: str
    session_id: Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]
    cwd: Annotated[str, msgspec.Meta(pattern="^/")]
    transcript_path: str | None = None
    permission_mode: str | None = None
    model: Any = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None
    tool_response: Any = None
    error: Any = None
    agent_id: str | None = None
    agent_type: str | None = None
    stop_hook_active: bool = False
    last_assistant_message: str | None = None
    prompt_response: str = ""  # Gemini CLI's name for that
    mcp_context: McpContext | None = None
    mcp_servers: tuple[str, ...] = ()  # OpenCode's tool names cannot be split without them
    source: str | None = None
    has_ui: bool = False
    helpers_gated: bool = False  # Pi: the shim will be loaded into helpers too

    @property
    def input(self) -> Json:
        return self.tool_input if isinstance(self.tool_input, dict) else {"input": self.tool_input}

    @property
    def text(self) -> str:
        said = self.last_assistant_message or self.prompt_response or self.prompt
        return said or _text(self.tool_response) or _text(self.error)


class _StatusLine(msgspec.Struct):
    session_id: str = ""


_TEXT_KEYS = ("stdout", "stderr", "text", "content", "llmContent", "result", "plan", "message")


def parse(data: bytes) -> Payload:
    return decode(data, Payload)


def session_of(status_line: bytes) -> str:
    return decode(status_line, _StatusLine).session_id


def decode(data: bytes, kind: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(_well_formed(data), type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Unreadable(f"the host sent an event that it cannot read ({error})") from None


def _well_formed(data: bytes) -> str:
    """JavaScript cuts strings inside a surrogate pair, and writes the half as U+FFFD when it uses one."""
    text = json.dumps(json.loads(data.decode("utf-8-sig", "replace")), ensure_ascii=False)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text(result: object) -> str:
    if isinstance(result, dict):
        result = [result.get(key) for key in _TEXT_KEYS]
    if isinstance(result, list):
        return "\n".join(filter(None, map(_text, result)))
    return result if isinstance(result, str) else ""


def filled(**fields: object) -> Json:
    """A reply without its empty fields, which some hosts take for faults."""
    return {name: value for name, value in fields.items() if value}
