import json
from typing import Any

from gatepost.hosts.headless import Invocation, Order, Transcript, events, option

_OFF = ("CLAUDE_MDS", "AUTO_MEMORY", "FILE_MENTIONS", "BACKGROUND_TASKS")
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def invocation(order: Order) -> Invocation:
    arguments = [
        *("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
        *("--setting-sources", "user", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
        # With nobody to ask, only what the gate allows will run.
        *("--permission-mode", "manual", f"--tools={','.join(_tools(order))}"),
        *option("--model", order.model),
        *option("--effort", order.effort),
        *option("--json-schema", json.dumps(order.schema) if order.schema else None),
    ]
    return Invocation(
        arguments=arguments,
        prompt=order.prompt,
        variables={f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _OFF},
        # Its own sandbox cannot start inside ours.
        settings={"sandbox": {"enabled": False}} if order.confined else {},
    )


def _tools(order: Order) -> list[str]:
    if not order.tools:
        return []
    changing = ["Edit", "Write", "NotebookEdit"] if order.writes else []
    web = ["WebFetch", "WebSearch"] if order.web else []
    return ["Read", "Grep", "Glob", *(["Bash"] if order.shell else []), *changing, *web]


def transcript(order: Order, stdout: str, output: str) -> Transcript:
    read = Transcript()
    said, reminded = "", False
    for event in events(stdout):
        match event:
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                read.model = model
                read.used_tools |= any(block.get("name") in _tools(order) for block in blocks)
                said = said if reminded else "".join(block.get("text", "") for block in blocks)
            case {"type": "user", "isSynthetic": True} if "[structured-output-enforce]" in str(event):
                reminded = True
            case {"type": "result"}:
                _finish(read, event, said if reminded else event.get("result") or "")
    return read


def _finish(read: Transcript, result: dict[str, Any], said: str) -> None:
    """A model that answers in text is reminded of the result tool. If it still does not use it, the text stands."""
    structured = result.get("structured_output")
    read.text = said if structured is None else json.dumps(structured)
    # A model that keeps misusing the result tool has answered, though not readably.
    read.finished = not result.get("is_error") or result.get("subtype") == "error_max_structured_output_retries"
    read.error = "" if read.finished else str(result.get("result") or result.get("errors") or result.get("subtype"))
    read.tokens = sum(result.get("usage", {}).get(name) or 0 for name in _TOKENS)
    read.cost = result.get("total_cost_usd") or 0
