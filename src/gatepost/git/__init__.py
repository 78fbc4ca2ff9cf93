"""The one place that runs git."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from gatepost import secrets
from gatepost.core.error import GatepostError

# Any other GIT_ variable may come from a hook that we run under, and would point git at the wrong files.
_INHERITED = (
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_AUTHOR_",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMITTER_",
    "GIT_CONFIG_",
    "GIT_EXEC_PATH",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
)
_FIXED = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "LANGUAGE": "en",
}
_SETTINGS = ("color.ui=false", "core.quotePath=false", "gc.auto=0", "maintenance.auto=false")
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color")
TIMEOUT = 600


class Completed(Struct, frozen=True):
    code: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")


class _Child(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        # Git exits as its pipes close. A timed wait would poll for that, and add a third to a short command.
        return super().wait()


def inheritable(env: Mapping[str, str]) -> dict[str, str]:
    """The environment without the variables that tie git to one repository."""
    return {key: value for key, value in env.items() if not key.startswith("GIT_") or key.startswith(_INHERITED)}


class Git:
    """Git in one directory. It runs no hook unless asked, and takes no optional lock."""

    def __init__(self, cwd: Path, env: Mapping[str, str]) -> None:
        self.cwd = cwd
        self.env = inheritable(env)

    def at(self, cwd: Path) -> "Git":
        return Git(cwd, self.env)

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        hooks: bool = False,
        timeout: float = TIMEOUT,
    ) -> Completed:
        settings = _SETTINGS if hooks else (*_SETTINGS, f"core.hooksPath={os.devnull}")
        argv = ["git", "-C", str(self.cwd), *(word for pair in settings for word in ("-c", pair)), *args]
        try:
            # In its own session, an operation under way outlives Ctrl-C and leaves no lock file behind.
            child = _Child(
                argv,
                env={**self.env, **_FIXED, **(env or {})},
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise GatepostError("no-git", "git is not on PATH. Install 2.39 or later.", "git --version") from None
        with child:
            try:
                stdout, stderr = child.communicate(stdin or None, timeout)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGTERM)
                message = f"`git {_verb(args)}` did not finish in {timeout:g} seconds."
                raise GatepostError("git-timeout", message, "git status") from None
        return Completed(child.returncode, stdout, stderr.decode(errors="replace").strip())

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        hooks: bool = False,
        timeout: float = TIMEOUT,
    ) -> Completed:
        done = self.attempt(*args, stdin=stdin, env=env, hooks=hooks, timeout=timeout)
        if done.code:
            message = f"`git {_verb(args)}` failed: {secrets.redact(done.stderr)}"
            raise GatepostError("git-failed", message, "git status")
        return done

    def text(self, *args: str) -> str:
        return self.run(*args).text

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args).stdout).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, if any."""
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return None if done.code else done.text

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return ancestor == descendant or not self.attempt("merge-base", "--is-ancestor", ancestor, descendant).code

    def blob(self, revision: str, path: str) -> bytes | None:
        """A file as it is committed, or None where the revision or the file does not exist."""
        name = os.fsencode(f"{revision}:{path}")
        header, _, content = self.run("cat-file", "--batch", "-z", stdin=name + b"\0").stdout.partition(b"\n")
        return content[:-1] if header.split()[1:2] == [b"blob"] else None

    def settings(self) -> dict[str, str]:
        """Git's effective configuration. Section and variable names are in lower case."""
        entries = (
            entry.partition("\n") for entry in self.attempt("config", "--list", "-z", hooks=True).text.split("\0")
        )
        return {key: value if given else "true" for key, given, value in entries if key}

    def current_branch(self) -> str | None:
        return self.text("branch", "--show-current") or None


def _verb(args: tuple[str, ...]) -> str:
    return next(word for word in args if not word.startswith("-") and "=" not in word)
