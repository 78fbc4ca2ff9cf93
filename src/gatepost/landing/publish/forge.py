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
    """A project on a forge, and the program through which its API is reached."""

    program: Literal["gh", "glab"]
    host: str
    project: str

    @property
    def root(self) -> str:
        if self.program == "gh":
            return f"repos/{self.project}"
        return f"projects/{quote(self.project, safe='')}"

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
    """Return the remote's forge, if it is GitHub or GitLab and its program is installed."""
    url = git.attempt("config", "--get", f"remote.{remote}.url").text
    if "://" not in url:  # as in git@example.com:project
        url = re.sub(r"^([^/:]+):/?", r"ssh://\1/", url)
    parts = urlsplit(url)
    host = parts.hostname
    if not host:
        return None
    project = parts.path.strip("/").removesuffix(".git")
    path = git.env.get("PATH")
    is_github = "github" in host or host == git.env.get("GH_HOST")
    if is_github and shutil.which("gh", path=path):
        return _Forge("gh", host, project)
    is_gitlab = "gitlab" in host or host == git.env.get("GITLAB_HOST", "").rpartition("://")[2]
    if is_gitlab and shutil.which("glab", path=path):
        return _Forge("glab", host, project)
    return None


def is_protected(git: Git, remote: str, target: str) -> bool | None:
    """Return whether the forge protects the target. None where that cannot be told."""
    forge = _forge(git, remote)
    if forge is None:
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
    """Return the address of the branch's open request, which is made if need be.

    None where neither gh nor glab serves the remote.
    """
    forge = _forge(git, remote)
    if forge is None:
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
