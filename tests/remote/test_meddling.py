"""Both ends as they run, in this process, through a relay that records, reorders, replays and alters frames."""

import asyncio
import os
import threading
import time
from contextlib import asynccontextmanager, suppress

import pytest
from starlette.requests import Request
from starlette.responses import Response
from websockets.exceptions import ConnectionClosed

from gatepost.app import App
from gatepost.app.remote import remote_control
from gatepost.core.error import GatepostError
from gatepost.remote import responder
from gatepost.remote.channel import Dropped
from gatepost.remote.control import Identity, Link
from gatepost.remote.device import connected
from gatepost.remote.machine import Listener
from gatepost.remote.messages import STALE_SECONDS, Hello
from gatepost.remote.pairing import Address, Code
from gatepost.remote.pairings import Pairings
from tests.support.cli import wait_for
from tests.support.relay import MeddlingRelay

DEVICE = Identity(bytes(range(32)))


class SteeredMachine:
    """A machine whose application echoes, and notes what reached it."""

    def __init__(self, app, relay):
        self.app = app
        self.relay = relay
        self.done = []
        self.link = Link(relay.url, "/the/project")
        self.code = Code.parse(remote_control(app).invite(self.link).code)

    async def __call__(self, scope, receive, send):
        self.done.append(body := await Request(scope, receive).body())
        await Response(body)(scope, receive, send)

    @asynccontextmanager
    async def visit(self, device=DEVICE, address=None):
        hello = Hello("my-laptop", self.code.secret, watching=False)
        async with connected(address or self.code.address, device.private, hello) as connection:
            yield connection

    def post(self, *bodies, **who):
        """Sends them together on one connection."""

        async def one(connection, body):
            async with connection.request("POST", "/api/asks/allow", b"", [], body) as response:
                await response.head()
                return b"".join([piece async for piece in response.body()])

        async def every():
            async with self.visit(**who) as connection:
                return await asyncio.gather(*(one(connection, body) for body in bodies))

        return asyncio.run(every())

    @property
    def devices(self):
        with Pairings(self.app.places) as pairings:
            return [device.key for device in pairings.devices()]


@pytest.fixture
def steered(home, monkeypatch):
    monkeypatch.setattr(responder, "BEAT_SECONDS", 3600)  # so that each frame has a known place
    app = App(home, dict(os.environ))
    ready = threading.Event()
    ending = threading.Event()
    with MeddlingRelay() as relay, Pairings(app.places) as pairings:
        steered = SteeredMachine(app, relay)

        async def listen():
            listening = asyncio.create_task(
                Listener(remote_control(app), steered.link, pairings, steered, print).listen(
                    ready.set
                )
            )
            await asyncio.to_thread(ending.wait)
            listening.cancel()

        machine = threading.Thread(target=asyncio.run, args=[listen()])
        machine.start()
        try:
            assert ready.wait(60)
            yield steered
        finally:
            ending.set()
            machine.join()


def at(place, change):
    """Frame 0 is the handshake, 1 the greeting, and the rest are requests or their answers."""
    return lambda frames: change(frames) if len(frames) == place + 1 else frames[-1:]


def flipped(index):
    def change(frames):
        frame = bytearray(frames[-1])
        frame[index] ^= 1
        return [bytes(frame)]

    return change


FORGERIES = {
    "first bit": flipped(0),
    "last bit": flipped(-1),
    "cut short": lambda frames: [frames[-1][:-1]],
    "lengthened": lambda frames: [frames[-1] + b"\0"],
    "emptied": lambda frames: [b""],
    "zeroed": lambda frames: [bytes(len(frames[-1]))],
    "text": lambda frames: ["allow"],
}


def test_the_relay_sees_no_plaintext(steered):
    long = b"a secret that spans many frames " * 20_000
    assert steered.post(b"deploy to production", long) == [b"deploy to production", long]
    assert len(steered.relay.seen) > 2 * len(long)
    keys = (steered.code.secret, steered.code.address.key, DEVICE.public)
    for plain in (b"production", b"a secret", b"asks/allow", b"my-laptop", b"the/project", *keys):
        assert plain not in steered.relay.seen
        assert plain.hex().encode() not in steered.relay.seen


@pytest.mark.parametrize("place", range(3))
def test_an_altered_frame_from_the_device_does_nothing(steered, place):
    for forgery in FORGERIES.values():
        steered.relay.up = at(place, forgery)
        with pytest.raises(Dropped):
            steered.post(b"allow 1")
    assert steered.done == []
    assert steered.devices == ([DEVICE.public] if place == 2 else [])
    steered.relay.behave()
    assert steered.post(b"allow 1") == steered.done == [b"allow 1"]


@pytest.mark.parametrize("place", range(4))
def test_an_altered_frame_from_the_machine_is_not_believed(steered, place):
    for forgery in FORGERIES.values():
        steered.relay.down = at(place, forgery)
        with pytest.raises(Dropped, match="failed authentication"):
            steered.post(b"list the asks")


def test_a_repeated_request_is_done_once_at_most(steered):
    steered.post(b"pair")
    steered.relay.up = lambda frames: [frames[2], frames[3]] if len(frames) == 4 else frames[-1:]
    with pytest.raises(Dropped):
        steered.post(b"first", b"second")
    assert steered.done in ([b"pair"], [b"pair", b"first"])


@pytest.mark.parametrize("sent", [[3, 2], [3]], ids=["reordered", "dropped"])
def test_a_request_out_of_its_turn_does_nothing(steered, sent):
    steered.relay.up = lambda frames: {
        3: [],
        4: [frames[index] for index in sent if index < len(frames)],
    }.get(len(frames), frames[-1:])
    with pytest.raises(Dropped):
        steered.post(b"deny 1", b"allow 1")
    assert steered.done == []


def test_a_frame_sent_back_to_its_sender_is_not_believed(steered):
    steered.relay.down = at(2, lambda _: [steered.relay.calls[-1].up[2]])
    with pytest.raises(Dropped, match="failed authentication"):
        steered.post(b"allow 1")


def test_a_whole_recorded_connection_does_nothing_when_it_is_played_again(steered):
    steered.post(b"allow 1")
    with steered.relay.ring() as machine, suppress(ConnectionClosed):
        for frame in steered.relay.calls[0].up:
            machine.send(frame)
        assert len(list(machine)) == 1  # the handshake's second message, and no welcome
    assert steered.done == [b"allow 1"]


def test_a_request_that_was_kept_back_does_nothing(steered, monkeypatch):
    now = time.time

    def later(frames):
        monkeypatch.setattr(time, "time", lambda: now() + STALE_SECONDS + 1)
        return frames[-1:]

    steered.relay.up = at(2, later)
    with pytest.raises(Dropped):
        steered.post(b"allow 1")
    assert steered.done == []


def test_a_stranger_with_the_spent_code_is_refused(steered):
    steered.post(b"pair")
    with pytest.raises(GatepostError, match="has been used"):
        steered.post(b"allow 1", device=Identity(b"\1" * 32))
    assert steered.done == [b"pair"]
    assert steered.devices == [DEVICE.public]


def test_another_machine_in_the_room_never_gets_the_code(steered):
    pinned = Address(steered.relay.url, steered.code.address.room, Identity(b"\2" * 32).public)
    with pytest.raises(Dropped):
        steered.post(b"allow 1", address=pinned)
    assert len(steered.relay.calls[0].up) == 1


def test_a_revoked_device_is_refused_on_the_connection_that_it_has(steered):
    async def ask_after_revocation():
        async with steered.visit() as connection:
            with Pairings(steered.app.places) as pairings:
                pairings.revoke("my-laptop")
            async with connection.request("POST", "/", b"", [], b"allow 1"):
                return await connection.ending

    assert asyncio.run(ask_after_revocation()).code == "not-paired"
    assert steered.done == []


def test_a_revoked_device_that_says_nothing_is_shut_out_too(steered, monkeypatch):
    monkeypatch.setattr(responder, "BEAT_SECONDS", 0.05)
    steered.relay.up = lambda frames: frames[-1:] if len(frames) <= 2 else []

    async def listen_after_revocation():
        async with steered.visit() as connection:
            with Pairings(steered.app.places) as pairings:
                pairings.revoke("my-laptop")
            return await connection.ending

    assert asyncio.run(listen_after_revocation()).code == "not-paired"


def test_the_machine_dials_again_after_a_cut(steered):
    steered.relay.cut()
    wait_for(lambda: sum("/listen/" in path for path in steered.relay.paths) == 2)
    assert steered.post(b"allow 1") == [b"allow 1"]
