"""Clients of HTTP and other protocols. Reading is routine; sending is so only to this machine."""

import os
import re

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.value import DOWNLOADED, HOLE, NOTHING, Value, derived

_URL = re.compile(
    r"(?:([\w+]+)://)?(?:[^/@?#]*@)?(\[[^\]]*\]|[^/:?#]*)(?::([\d\0]+))?(.*)", re.DOTALL
)
_LOOPBACK = Names("network.loopback")
_METADATA = Names("network.metadata")
_DATA_SERVICES = Names("network.data_services")
_CURL_DATA = Names("network.curl_data")
_FORGE_TALK = Names("network.forge_talk")
_FORGE_TALK_MUTATIONS = Names("network.forge_talk_mutations")
_READS = ("", "GET", "HEAD", "OPTIONS")


def is_loopback(host: str) -> bool:
    return not host or host.lower() in _LOOPBACK


def request(call: Call, url: Value, method: str = "", sends: bool = False) -> None:
    match = _URL.fullmatch(url.text)
    assert match
    scheme, host, port, rest = match.groups("")
    method = method.upper()
    local = is_loopback(host)
    if scheme == "file":
        call.touch(EffectKind.WRITE if sends else EffectKind.READ, replace(url, text=rest))
    elif host in _METADATA:
        call.danger(
            Hazard.SECRET, "asking the cloud's metadata service, which hands out credentials"
        )
    elif not local and (secret := derived([*call.argv, url, call.stdin or NOTHING]).secret):
        call.danger(Hazard.SECRET, f"sending {secret} to {url.shown[:80]}")
    elif not local and _carries_credential(url.text):
        call.danger(Hazard.SECRET, f"sending a credential to {host}")
    elif method in _READS and not sends and (local or not ("$(" in url.source and call.disk.read)):
        call.network(EffectKind.FETCH, host)
    elif local and not (
        _DATA_SERVICES.starts(port + rest) and not re.search(r"/_(?:search|count)", rest)
    ):
        call.network(EffectKind.LOCAL, host)
    elif method == "DELETE" or local:
        call.danger(Hazard.DESTROY)
    else:
        call.network(EffectKind.SEND, host.replace(HOLE, "…"))


def _carries_credential(url: str) -> bool:
    from gatepost.system import secrets

    return "?" in url and any(secrets.find(url[:4096]))


def _remote_name(url: Value) -> str:
    return os.path.basename(url.text.partition("?")[0]) or "index.html"


def curl(call: Call, arguments: Arguments) -> Value:
    data = arguments.values(*_CURL_DATA.words)
    for value in [*data, *arguments.values("-H", "--header")]:
        if named := re.match(r"(?:[\w-]*=?[@<])([^;]+)", value.text):
            call.read(replace(value, text=named[1]))
    uploads = arguments.has("-T", "--upload-file") or (
        bool(data) and not arguments.has("-G", "--get")
    )
    method = arguments.value("-X", "--request") or NOTHING
    urls = [*arguments.operands, *arguments.values("--url")]
    folder = arguments.value("--output-dir") or Value(".")
    for url in urls:
        request(call, url, method.text, uploads)
    names = [Value(_remote_name(it)) for it in urls if arguments.has("-O", "--remote-name")]
    for name in [*arguments.values("-o", "--output"), *names]:
        call.write(
            name if name.text == "-" else replace(name, text=os.path.join(folder.text, name.text)),
            DOWNLOADED,
        )
    return DOWNLOADED


def wget(call: Call, arguments: Arguments) -> Value:
    sends = arguments.has("--post-data", "--post-file", "--body-data", "--body-file")
    folder = arguments.value("-P", "--directory-prefix") or Value(".")
    for url in arguments.operands:
        request(call, url, (arguments.value("--method") or NOTHING).text, sends)
        if not arguments.has("--spider"):
            target = arguments.value("-O", "--output-document") or Value(
                f"{folder.text}/{_remote_name(url)}"
            )
            call.write(target, DOWNLOADED)
    return DOWNLOADED


def httpie(call: Call, arguments: Arguments) -> Value:
    words = list(arguments.operands)
    method = (
        words.pop(0).text
        if len(words) > 1 and words[0].text.isalpha() and words[0].text != "localhost"
        else ""
    )
    for item in words[1:]:
        if named := re.match(r"[\w-]*:?=?@(.+)", item.text):
            call.read(Value(named[1]))
    sends = bool(call.stdin) or any(
        re.match(r"[\w\[\]-]*(?:=(?!=)|:=|@)", it.text) for it in words[1:]
    )
    for url in words[:1]:
        request(call, url, method, sends)
    return DOWNLOADED


def probe(call: Call, arguments: Arguments) -> None:
    """Load testers and socket tools, which are routine only against this machine."""
    urls = [it for it in call.args if "://" in it.text] or arguments.operands[:1]
    if not urls:
        call.unknown()
    for url in urls:
        request(
            call, url, sends=not (arguments.has("-z") and call.name in ("nc", "ncat", "netcat"))
        )


def _only_talks(query: str) -> bool:
    called = set(re.findall(r"(\w++)\s*+\(", re.sub(r"mutation\s*\w*", "", query)))
    return bool(called) and all(it in _FORGE_TALK_MUTATIONS for it in called)


def forge_api(call: Call, arguments: Arguments) -> Value:
    """`gh api` and `glab api`."""
    fields = arguments.values("-f", "-F", "--field", "--raw-field")
    for field in fields:
        if named := re.match(r"[\w\[\]]+=@(.+)", field.text):
            call.read(Value(named[1]))
    given = arguments.value("-X", "--method")
    method = (
        given.text.upper() if given else "POST" if fields or arguments.has("--input") else "GET"
    )
    endpoint = arguments.operand(0).text
    queries = [it.text for it in fields if it.text.startswith("query=")]
    if method == "GET" or (
        endpoint == "graphql" and queries and not re.search(r"mutation|=[@\0]", queries[0])
    ):
        call.network(EffectKind.FETCH)
    elif method in ("POST", "PATCH") and (
        _FORGE_TALK.found_in(endpoint) or (len(queries) == 1 and _only_talks(queries[0]))
    ):
        call.network(EffectKind.REMOTE)
    else:
        call.danger(Hazard.DESTROY if method == "DELETE" else Hazard.DEPLOY)
    call.exposes(call.output, "sending")
    return DOWNLOADED
