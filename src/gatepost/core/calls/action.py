"""A tool call, in a form that is the same for every host."""

from enum import StrEnum

from msgspec import Struct


class Tool(StrEnum):
    """What a host's tool does, whatever the host calls it."""

    SHELL = "shell"
    READ = "read"
    SEARCH = "search"
    WRITE = "write"
    EDIT = "edit"
    PATCH = "patch"
    NOTEBOOK = "notebook"
    FETCH = "fetch"
    MCP = "mcp"
    SPAWN = "spawn"
    ENTER_PLAN = "enter-plan"
    EXIT_PLAN = "exit-plan"
    BOOKKEEPING = "bookkeeping"  # a host's own tool that touches nothing, such as its to-do list
    UNKNOWN = "unknown"


class Action(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One tool call in host-neutral form. Paths are as the agent wrote them, relative to `cwd`."""

    tool: Tool
    name: str  # the host's name for the tool; for MCP, the server's own name for it
    cwd: str
    command: str = ""
    background: bool = False  # the call ends at once, and its command runs on
    paths: tuple[str, ...] = ()  # read, searched or written, according to `tool`
    removed: tuple[str, ...] = ()  # deleted or moved away by a patch
    glob: str = ""  # the files that a search is limited to
    names_only: bool = False  # a search that lists or counts files, and shows none of their lines
    content: str = ""  # the text that is written, or a plan, or a helper's prompt
    urls: tuple[str, ...] = ()
    server: str = ""  # MCP
    arguments: str = ""  # MCP and unknown tools: the input as canonical JSON
    helper: str = ""  # the kind of helper that is spawned
