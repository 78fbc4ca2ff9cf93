"""One Noise session through a relay.

The first frame that is not the very next one sent ends it for good.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from http import HTTPStatus

import msgspec
from cryptography.exceptions import InvalidTag
from noise.connection import Keypair, NoiseConnection
from noise.exceptions import NoiseInvalidMessage, NoiseValueError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from gatepost.remote.messages import STALE_SECONDS, Message
from gatepost.remote.relay import FRAME

PROTOCOL = b"Noise_IK_25519_ChaChaPoly_SHA256"
PROLOGUE = b"gatepost remote 1"
LONGEST = 8 * 1024 * 1024  # of one message
_PIECE = FRAME - 16 - 1  # less the tag, and the byte that says whether more follows
_LAST = b"\0"
_MORE = b"\1"
_GONE = "the machine is not at the relay, where `gatepost remote` on it would put it"
_PAUSES = (0.1, 0.5, 1, 2, 5)
_decode = msgspec.msgpack.Decoder(Message).decode


class Dropped(Exception):
    """The link is gone, for a cause that the message gives. Nothing that causes it is authenticated."""


@asynccontextmanager
async def dial(
    relay: str, verb: str, name: str, claim: bytes = b""
) -> AsyncIterator[ClientConnection]:
    headers = {"Authorization": f"Bearer {claim.hex()}"} if claim else {}
    try:
        socket = await connect(
            f"{relay}/v1/{verb}/{name}",
            additional_headers=headers,
            compression=None,
            max_size=FRAME,
            open_timeout=STALE_SECONDS,
            close_timeout=1,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        raise Dropped(
            _GONE if status == HTTPStatus.GONE else f"the relay answered {status}"
        ) from error
    except (
        OSError,
        WebSocketException,
        ValueError,
        ImportError,
    ) as error:  # the last is for a SOCKS proxy
        raise Dropped(_why_unreachable(relay, error)) from error
    async with socket:
        with _translated():
            yield socket


def _why_unreachable(relay: str, error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message}). SSL_CERT_FILE can name "
            "your own authority"
        )
    why = f"the relay cannot be reached ({str(error) or 'no answer'})"
    if relay.startswith("wss:") and isinstance(
        error, ssl.SSLError | TimeoutError | ConnectionResetError
    ):
        return f"{why}. If it has no TLS, write ws:// in place of wss:// in its address"
    return why


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ConnectionClosed as error:
        raise Dropped("the connection was closed") from error
    except TimeoutError as error:
        raise Dropped("the other side fell silent") from error


@contextmanager
def _authenticating() -> Iterator[None]:
    try:
        yield
    except (InvalidTag, NoiseInvalidMessage, NoiseValueError, ValueError) as error:
        raise Dropped("a frame failed authentication") from error


async def _frame(socket: ClientConnection) -> bytes:
    with _translated():
        return await socket.recv(decode=False)


def _noise(private: bytes) -> NoiseConnection:
    noise = NoiseConnection.from_name(PROTOCOL)
    noise.set_prologue(PROLOGUE)
    noise.set_keypair_from_private_bytes(Keypair.STATIC, private)
    return noise


class Channel:
    """The handshake carries no payload, since its first message can be replayed."""

    def __init__(self, socket: ClientConnection, noise: NoiseConnection, peer: bytes) -> None:
        self.peer = (
            peer  # its public key, which it has proved only once a message has been received
        )
        self._socket = socket
        self._noise = noise
        self._turn = asyncio.Lock()

    @classmethod
    async def initiate(cls, socket: ClientConnection, private: bytes, peer: bytes) -> "Channel":
        noise = _noise(private)
        noise.set_as_initiator()
        noise.set_keypair_from_public_bytes(Keypair.REMOTE_STATIC, peer)
        noise.start_handshake()
        with _authenticating():
            await socket.send(bytes(noise.write_message()))
            noise.read_message(await _frame(socket))
        return cls(socket, noise, peer)

    @classmethod
    async def respond(cls, socket: ClientConnection, private: bytes) -> "Channel":
        noise = _noise(private)
        noise.set_as_responder()
        noise.start_handshake()
        with _authenticating():
            noise.read_message(await _frame(socket))
            peer = bytes(noise.noise_protocol.handshake_state.rs.public_bytes)
            await socket.send(bytes(noise.write_message()))
        return cls(socket, noise, peer)

    async def send(self, message: Message) -> None:
        """A sender that is cancelled must not leave half a message, or a nonce that was never sent."""
        if not await asyncio.shield(self._send(msgspec.msgpack.encode(message))):
            raise Dropped("the connection was closed")

    async def _send(self, data: bytes) -> bool:
        async with self._turn:
            try:
                for start in range(0, len(data), _PIECE):
                    flag = _MORE if start + _PIECE < len(data) else _LAST
                    await self._socket.send(
                        self._noise.encrypt(flag + data[start : start + _PIECE])
                    )
            except ConnectionClosed:
                return False
        return True

    async def receive(self, longest: int = LONGEST) -> Message:
        data = bytearray()
        flag = _MORE
        while flag == _MORE:
            with _authenticating():
                piece = self._noise.decrypt(await _frame(self._socket))
            flag = piece[:1]
            data += piece[1:]
            if len(data) > longest:
                raise Dropped("a message was too long")
        try:
            message: Message = _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Dropped(
                "the other side runs a version of Gatepost that this one cannot follow"
            ) from error
        return message


class Redialling:
    """For an end that stays connected: it tells of each drop once, and waits longer with each attempt."""

    def __init__(self, what: str, tell: Callable[[str], None]) -> None:
        self._what = what
        self._tell = tell
        self._failures = 0
        self.reached = False  # at least once

    def connected(self, first: Callable[[], None]) -> None:
        if self.reached:
            self._tell(f"The {self._what} is back.")
        else:
            first()
        self.reached = True
        self._failures = 0

    async def pause(self, cause: Dropped) -> None:
        if not self._failures:
            self._tell(f"Lost the {self._what}: {cause}. Dialling again.")
        await asyncio.sleep(_PAUSES[min(self._failures, len(_PAUSES) - 1)])
        self._failures += 1
