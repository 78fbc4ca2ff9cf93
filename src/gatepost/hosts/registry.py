from typing import Literal

from gatepost.hosts.claude.hooks import Claude
from gatepost.hosts.codex.hooks import Codex
from gatepost.hosts.gemini.hooks import Gemini
from gatepost.hosts.host import Host
from gatepost.hosts.opencode.hooks import OpenCode
from gatepost.hosts.pi.hooks import Pi

HostName = Literal["claude", "codex", "pi", "gemini", "opencode"]
HOSTS: dict[str, Host] = {it.name: it for it in (Claude(), Codex(), Pi(), Gemini(), OpenCode())}
