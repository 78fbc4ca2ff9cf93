"""Protected branches: asking a forge about them, and opening a request."""

import re
import shutil
from tempfile import NamedTemporaryFile
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

import msgspec
from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.git import Git
from gatepost.system import process, secrets

MAX_BODY = 60_000  # GitHub takes 65,536 characters


class _Branch(Struct):
    protected: bool


class _Request(Struct):
    html_url: str = ""
    web_url: str = ""


class _Forge(Struct, frozen=True):
    program: Literal["gh", "glab"]
    host: str
    project: str

    @property
    def root(self) -> str:
        return (
            f"repos/{self.project}"
            if self.program == "gh"
            else f"projects/{quote(self.project, safe='')}"
        )

    def api(
        self, git: Git, path: str, *options: str, timeout: float = 60
    ) -> process.ProcessOutcome:
        argv = [self.program, "api", "--hostname", self.host, f"{self.root}/{path}", *options]
        return process.run(argv, cwd=git.cwd, env={**git.env, "NO_COLOR": "1"}, timeout=timeout)

    def post(self, git: Git, path: str, fields: dict[str, str]) -> process.ProcessOutcome:
        # Given as options, text would be interpreted: glab turns "[wip]" into a list.
        with NamedTemporaryFile(buffering=0) as file:
            file.write(msgspec.json.encode(fields))
            return self.api(
                git,
                path,
                "--method=POST",
                "--header=Content-Type: application/json",
                "--input",
                file.name,
            )


def _forge(git: Git, remote: str) -> _Forge | None:
    url = git.attempt("config", "--get", f"remote.{remote}.url").text
    parts = urlsplit(url if "://" in url else re.sub(r"^([^/:]+):/?", r"ssh://\1/", url))
    host = parts.hostname or ""
    project = parts.path.strip("/").removesuffix(".git")
    programs: dict[Literal["gh", "glab"], bool] = {
        "gh": "github" in host or host == git.env.get("GH_HOST"),
        "glab": "gitlab" in host or host == git.env.get("GITLAB_HOST", "").rpartition("://")[2],
    }
    usable = (
        name
        for name, fits in programs.items()
        if host and fits and shutil.which(name, path=git.env.get("PATH"))
    )
    return next((_Forge(name, host, project) for name in usable), None)


def is_protected(git: Git, remote: str, target: str) -> bool | None:
    """None where it cannot be told."""
    if not (forge := _forge(git, remote)):
        return None
    folder = "branches" if forge.program == "gh" else "repository/branches"
    answer = forge.api(git, f"{folder}/{quote(target, safe='')}", timeout=10)
    try:
        return msgspec.json.decode(answer.stdout, type=_Branch).protected
    except msgspec.DecodeError:
        return None


def open_request(
    git: Git, remote: str, branch: str, target: str, title: str, body: str
) -> str | None:
    """The address of the branch's open request, made if need be. None where neither gh nor glab serves the remote."""
    if not (forge := _forge(git, remote)):
        return None
    title = secrets.redact(title)[:250]
    body = secrets.redact(body).encode()[:MAX_BODY].decode(errors="ignore")
    if forge.program == "gh":
        path = "pulls"
        ends = {"head": f"{forge.project.partition('/')[0]}:{branch}", "base": target}
        state = {"state": "open"}
        text = {"title": title, "body": body}
    else:
        path = "merge_requests"
        ends = {"source_branch": branch, "target_branch": target}
        state = {"state": "opened"}
        text = {"title": title, "description": body}
    answer = forge.api(git, f"{path}?{urlencode(ends | state)}")
    try:
        requests = msgspec.json.decode(answer.stdout, type=list[_Request])
        if not requests:
            answer = forge.post(git, path, ends | text)
            requests = [msgspec.json.decode(answer.stdout, type=_Request)]
    except msgspec.DecodeError:
        requests = []
    if answer.succeeded and requests:
        return requests[0].html_url or requests[0].web_url
    message = (
        f"{branch} is pushed, but {forge.program} opened no request: "
        f"{secrets.redact(answer.output)[-500:]}"
    )
    raise GatepostError("request-failed", message.strip(), f"{forge.program} auth status")
