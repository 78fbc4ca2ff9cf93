"""This machine's end of remote control: its keys, its pairing codes and its link."""

import hashlib
import os
import shlex
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from gatepost.config.remote import Remote
from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.core.files import replace_file
from gatepost.core.text import counted, listed, printable
from gatepost.remote.pairing import KEY_BYTES, SECRET_BYTES, Address, Code, relay_address, room_of
from gatepost.remote.pairings import Machine, Pairings
from gatepost.system import process
from gatepost.system.locks import Lock, is_held, locked
from gatepost.system.places import Places


class Identity(Struct, frozen=True):
    """The long-lived key of one end."""

    private: bytes

    @property
    def public(self) -> bytes:
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

        return X25519PrivateKey.from_private_bytes(self.private).public_key().public_bytes_raw()

    @property
    def claim(self) -> bytes:
        return hashlib.blake2s(b"gatepost relay claim", key=self.private).digest()


class Link(Struct, frozen=True):
    relay: str
    directory: str  # whose goals it shows


class Invitation(Struct, frozen=True):
    link: Link
    code: str
    seconds: float

    @property
    def lifetime(self) -> str:
        whole, unit = (
            (self.seconds // 60, "minute") if self.seconds >= 120 else (self.seconds, "second")
        )
        return counted(round(whole), unit)


class _Record(Struct, frozen=True):
    link: Link
    pid: int


class RemoteControl:
    """Starts, finds and stops the user's link. A user has at most one."""

    def __init__(self, places: Places, settings: Remote, cwd: Path, env: Mapping[str, str]) -> None:
        self.places = places
        self._settings = settings
        self._cwd = cwd
        self._env = env
        self._folder = places.state / "remote"
        self._lock_file = self._folder / "link.lock"
        self._record_file = self._folder / "link.json"
        places.state.mkdir(mode=0o700, parents=True, exist_ok=True)

    def identity(self, end: Literal["machine", "device"]) -> Identity:
        """Return an end's key, which is made when it is first wanted."""
        path = self._folder / f"{end}.key"
        with locked(self._folder / "keys.lock"):
            if not path.exists():
                replace_file(path, os.urandom(KEY_BYTES), 0o600)
        if len(private := path.read_bytes()) != KEY_BYTES:
            message = f"The key {path} is corrupt. Move it aside, and pair again."
            raise GatepostError(
                "key-corrupt", message, shlex.join(["mv", str(path), f"{path}.corrupt"])
            )
        return Identity(private)

    @property
    def link(self) -> Link | None:
        """The link that is up, if one is."""
        running = self._running
        return running.link if running else None

    @property
    def _running(self) -> _Record | None:
        with locked(self._folder / "record.lock"):
            return self._last if is_held(self._lock_file) else None

    @property
    def _last(self) -> _Record | None:
        if not self._record_file.exists():
            return None
        try:
            return msgspec.json.decode(self._record_file.read_bytes(), type=_Record)
        except msgspec.DecodeError as error:
            message = f"{self._record_file}, which names the relay last used, is corrupt: {error}."
            raise GatepostError(
                "link-corrupt", message, shlex.join(["rm", str(self._record_file)])
            ) from error

    def planned(self, relay: str = "") -> Link:
        """Return a link through the given relay, or the configured one, or the last used."""
        chosen = relay or self._settings.relay or (self._last.link.relay if self._last else "")
        if not chosen:
            message = (
                "No relay is named. Run `gatepost relay` where both machines can reach it, and give its address here"
                f" or as `relay` under [remote] in {self.places.config_file}."
            )
            raise GatepostError(
                "no-relay", message, "gatepost remote --relay wss://HOST", Exit.USAGE
            )
        return Link(relay_address(chosen), printable(str(self._cwd)))

    @contextmanager
    def keeping(self, link: Link) -> Iterator[None]:
        """Mark this process as the one that keeps the link. Earlier codes are withdrawn."""
        lock = Lock(self._lock_file)
        with locked(self._folder / "record.lock"):
            if not lock.acquire(wait=False):
                raise GatepostError(
                    "link-up", "Remote control is on already.", "gatepost remote devices"
                )
            replace_file(self._record_file, msgspec.json.encode(_Record(link, os.getpid())), 0o600)
        try:
            self.withdraw_code()
            yield
        finally:
            lock.release()

    def withdraw_code(self) -> None:
        with Pairings(self.places) as pairings:
            pairings.withdraw()

    def detach(self, link: Link) -> None:
        """Keep the link in the background. Return once that process has reached the relay."""
        argv = [sys.executable, "-EP", "-m", "gatepost.surfaces.remote_link", link.relay]
        said, _ = process.start(argv, cwd=self._cwd, env=self._env).communicate()
        if not said:
            raise GatepostError(
                "link-failed", "The link's process ended as it started.", "gatepost remote"
            )
        if problem := msgspec.json.decode(said, type=Problem | None):
            raise GatepostError(problem.code, problem.message, problem.next)

    def stop(self) -> Link | None:
        if not (running := self._running):
            return None
        with suppress(ProcessLookupError):  # it has just ended by itself
            os.kill(running.pid, signal.SIGTERM)
        with locked(self._lock_file, shared=True):
            return running.link

    def invite(self, link: Link) -> Invitation:
        """Make the code that pairs one device. Only the newest code works."""
        identity = self.identity("machine")
        secret = os.urandom(SECRET_BYTES)
        seconds = self._settings.code_lifetime
        with Pairings(self.places) as pairings:
            pairings.offer(secret, time.time() + seconds)
        code = Code(Address(link.relay, room_of(identity.claim), identity.public), secret)
        return Invitation(link, str(code), seconds)


def paired_machine(places: Places, name: str) -> Machine:
    """Return the paired machine of that name, or with no name the only one."""
    with Pairings(places) as pairings:
        machines = pairings.machines()
    found = [machine for machine in machines if name in ("", machine.name)]
    if len(found) == 1:
        return found[0]
    if not machines:
        message = (
            "This device is paired with no machine. Run `gatepost remote` on one for its code."
        )
        raise GatepostError("no-machine", message, "gatepost remote connect CODE", Exit.USAGE)
    message = f"Name one of the paired machines: {listed(machine.name for machine in machines)}."
    raise GatepostError(
        "no-machine", message, f"gatepost remote connect {machines[0].name}", Exit.USAGE
    )


def code_or_machine(places: Places, given: str) -> Code:
    """Return the given pairing code, or a code with no secret for a paired machine.

    Whatever else looks like a piece of a code is refused as a code, so that no error quotes it.
    """
    with Pairings(places) as pairings:
        is_name = any(machine.name == given for machine in pairings.machines())
    if Code.resembles(given) and not is_name:
        return Code.parse(given)
    return Code(paired_machine(places, given).address, b"")


def slash_command(control: RemoteControl, *, stop: bool) -> str:
    """Carry out `/gatepost remote`, and return what the person is shown."""
    if stop:
        control.stop()
        return "Remote control is off."
    if not (link := control.link):
        control.detach(link := control.planned())
    invitation = control.invite(link)
    return (
        f"Remote control is on for {link.directory}. On the other machine, within {invitation.lifetime}:\n\n"
        f"gatepost remote connect {invitation.code}\n\n"
        "While a device is connected, asks go to it and to `gatepost asks`. To end it: /gatepost remote stop"
    )
