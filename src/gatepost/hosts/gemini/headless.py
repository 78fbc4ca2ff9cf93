from typing import Any

from gatepost.config.roles import Effort
from gatepost.hosts.headless import Invocation, Order, Transcript, events, option

# Leaving plan mode is approved unasked when nobody is there, and brings every tool with it.
_NEVER = ("enter_plan_mode", "exit_plan_mode", "invoke_agent", "activate_skill", "save_memory", "ask_user")
_THINKING = {"low": ("LOW", 1024), "medium": ("MEDIUM", 8192), "high": ("HIGH", 16384), "max": ("HIGH", 24576)}


def invocation(order: Order) -> Invocation:
    policy = order.folder / "policy.toml"
    rules = (f'[[rule]]\ntoolName = "{tool}"\ndecision = "deny"\npriority = 999\n' for tool in _denied(order))
    policy.write_text("".join(rules))
    arguments = [
        *("--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust", "--extensions", "none"),
        *("--allowed-mcp-server-names", "none", "--admin-policy", str(policy)),
        *option("--model", order.model),
    ]
    settings = {
        "advanced": {"ignoreLocalEnv": True},
        "experimental": {"enableAgents": False},
        "skills": {"enabled": False},
        "tools": {"sandbox": False},
    }
    return Invocation(
        arguments=arguments,
        prompt=_without_mentions(order.prompt),
        # Settings are read before --skip-trust takes effect, and a relaunch would read them again, trusting.
        variables={"GEMINI_CLI_TRUST_WORKSPACE": "false", "GEMINI_CLI_NO_RELAUNCH": "true"},
        settings=settings | (_thinking(order.effort) if order.effort else {}),
        unavoidable=("GEMINI.md", ".gemini"),
    )


def _denied(order: Order) -> list[str]:
    if not order.tools:
        return ["*"]
    changing = [] if order.writes else ["write_file", "replace"]
    web = [] if order.web else ["web_fetch", "google_web_search"]
    return [*_NEVER, *changing, *web, *([] if order.shell else ["run_shell_command"])]


def _without_mentions(prompt: str) -> str:
    """Gemini CLI would put the file that follows an @ into the prompt, without the gate seeing it."""
    if "@" not in prompt:
        return prompt
    return prompt.replace("@", "\\@") + "\n\nA backslash was put before each at sign above. It is no part of the text."


def _thinking(effort: Effort) -> dict[str, Any]:
    level, budget = _THINKING[effort]
    by_family = {"chat-base-3": {"thinkingLevel": level}, "chat-base-2.5": {"thinkingBudget": budget}}
    overrides = [
        {"match": {"model": family}, "modelConfig": {"generateContentConfig": {"thinkingConfig": thinking}}}
        for family, thinking in by_family.items()
    ]
    return {"modelConfigs": {"customOverrides": overrides}}


def transcript(order: Order, stdout: str, output: str) -> Transcript:
    read = Transcript()
    for event in events(stdout):
        match event:
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                read.text += piece
            case {"type": "tool_use"}:
                read.used_tools, read.text = True, ""
            case {"type": "result", "status": status, "stats": {"total_tokens": int(tokens), "models": dict(models)}}:
                read.finished, read.tokens = status == "success", tokens
                read.error = event.get("error", {}).get("message", "")
                read.model = max(models, key=lambda name: models[name].get("total_tokens", 0), default="")
    return read
