"""Running Claude Code for one prompt, and reading its stream of events."""

import json

from gatepost.hosts.headless import (
    HeadlessCommand,
    Run,
    RunReport,
    dollars,
    events,
    option,
    text_of,
)
from gatepost.hosts.values import Json, find, member

_OFF = ("CLAUDE_MDS", "AUTO_MEMORY", "FILE_MENTIONS", "BACKGROUND_TASKS")
_TOKENS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


def invocation(run: Run) -> HeadlessCommand:
    arguments = [
        *("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
        *(
            "--setting-sources",
            "user",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
        ),
        # With nobody to ask, only what the gate allows will run.
        *("--permission-mode", "manual", f"--tools={','.join(_tools(run))}"),
        *option("--model", run.model),
        *option("--effort", run.effort),
        *option("--json-schema", json.dumps(run.schema) if run.schema else None),
    ]
    return HeadlessCommand(
        arguments=arguments,
        prompt=run.prompt,
        variables={f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _OFF},
        # Its own sandbox cannot start inside ours.
        settings={"sandbox": {"enabled": False}} if run.confined else {},
    )


def _tools(run: Run) -> list[str]:
    if not run.tools:
        return []
    tools = ["Read", "Grep", "Glob"]
    if run.shell:
        tools += ["Bash"]
    if run.writes:
        tools += ["Edit", "Write", "NotebookEdit"]
    if run.web:
        tools += ["WebFetch", "WebSearch"]
    return tools


def report(run: Run, stdout: str, output: str) -> RunReport:
    """Read a run's events.

    Claude Code 2.1 reminds a model that answers in text of the result tool. If the model still does
    not use the tool, what it said before the reminder stands.
    """
    told = RunReport()
    said = ""
    reminded = False
    for event in events(stdout):
        match event:
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                told.model = model
                told.used_tools |= any(find(block, "name") in _tools(run) for block in blocks)
                if not reminded:
                    said = text_of(blocks)
            case {"type": "user", "isSynthetic": True}:
                reminded |= "[structured-output-enforce]" in str(event)
            case {"type": "result"}:
                told.text = said if reminded else member(str, event, "result")
                _finish(told, event)
    return told


def _finish(told: RunReport, result: Json) -> None:
    """Take the outcome and the costs from the last event."""
    if result.get("structured_output") is not None:
        told.text = json.dumps(result["structured_output"])
    # A model that keeps misusing the result tool has answered, though not readably.
    misused_tool = result.get("subtype") == "error_max_structured_output_retries"
    told.finished = misused_tool or not result.get("is_error")
    told.error = ""
    if not told.finished:
        told.error = str(result.get("result") or result.get("errors") or result.get("subtype"))
    told.tokens = sum(member(int, result, "usage", name) for name in _TOKENS)
    told.cost = dollars(result, "total_cost_usd")
