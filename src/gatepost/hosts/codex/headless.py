import json
from pathlib import Path

from gatepost.hosts.headless import Invocation, Order, Transcript, events, option


def invocation(order: Order) -> Invocation:
    checkout = json.dumps(str(order.cwd.resolve()), ensure_ascii=False)
    settings = [
        'approval_policy="never"',
        # A linked worktree would inherit the trust that the user has placed in the repository.
        f'projects={{{checkout}={{trust_level="untrusted"}}}}',
        "project_doc_max_bytes=0",
        "skills.include_instructions=false",
        "features.multi_agent=false",
        *([] if order.tools else ["features.shell_tool=false", 'web_search="disabled"']),
        *([f'model_reasoning_effort="{order.effort.replace("max", "xhigh")}"'] if order.effort else []),
    ]
    arguments = [
        *("exec", "--json", "--skip-git-repo-check", "--sandbox", _own_sandbox(order)),
        *option("--model", order.model),
        *(word for setting in settings for word in ("--config", setting)),
    ]
    return Invocation(arguments=arguments, prompt=order.prompt)


def _own_sandbox(order: Order) -> str:
    """It cannot start inside Landlock or Seatbelt, and would shut out the caches and the network that ours allows."""
    if order.confined:
        return "danger-full-access"
    return "workspace-write" if order.writes else "read-only"


def transcript(order: Order, stdout: str, output: str) -> Transcript:
    read = Transcript()
    for event in events(stdout):
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                read.model = _model(order, thread)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                read.text = text
            case {"item": {"type": "command_execution" | "file_change" | "mcp_tool_call"}}:
                read.used_tools = True
            case {"type": "turn.completed", "usage": {"input_tokens": int(asked), "output_tokens": int(answered)}}:
                read.finished = True
                read.tokens += asked + answered
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                read.finished, read.error = False, message
    return read


def _model(order: Order, thread: str) -> str:
    """Only the session's own record names it."""
    home = Path(order.env.get("CODEX_HOME") or Path(order.env.get("HOME", ""), ".codex"))
    model = order.model
    for record in home.glob(f"sessions/*/*/*/rollout-*{thread}.jsonl"):
        for event in events(record.read_text(errors="replace")):
            match event:
                case {"type": "turn_context", "payload": {"model": str(name)}}:
                    model = name
    return model
