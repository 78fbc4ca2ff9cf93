import asyncio
from contextlib import AsyncExitStack

import pytest

from gatepost.remote.channel import Dropped, dial
from gatepost.remote.pairing import room_of
from gatepost.remote.relay import FRAME, MOST_CALLS, Relay

CLAIM = bytes(32)
ROOM = room_of(CLAIM).hex()


def with_a_machine(scene):
    async def play():
        async with await Relay().start("127.0.0.1", 0) as server:
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with dial(url, "listen", ROOM, CLAIM) as machine:
                await machine.recv()
                await scene(url, machine)

    asyncio.run(play())


@pytest.mark.parametrize(
    ("knock", "answer"),
    [
        (("listen", ROOM, b"\1" * 32), "403"),
        (("listen", ROOM), "403"),
        (("call", "0" * 24), "not at the relay"),
        (("answer", ROOM), "not at the relay"),
        (("call", "nonsense"), "400"),
    ],
)
def test_a_room_is_its_machines_alone(knock, answer):
    async def scene(url, _):
        with pytest.raises(Dropped, match=answer):
            async with dial(url, *knock):
                pass

    with_a_machine(scene)


def test_a_frame_longer_than_noise_allows_ends_the_call():
    async def scene(url, machine):
        with pytest.raises(Dropped, match="closed"):
            async with (
                dial(url, "call", ROOM) as device,
                dial(url, "answer", await machine.recv()) as answered,
            ):
                await device.send(bytes(FRAME))
                assert await answered.recv() == bytes(FRAME)
                await device.send(bytes(FRAME + 1))
                await answered.recv()

    with_a_machine(scene)


def test_a_room_takes_only_so_many_calls():
    async def scene(url, machine):
        async with AsyncExitStack() as calls:
            for _ in range(MOST_CALLS):
                await calls.enter_async_context(dial(url, "call", ROOM))
                await calls.enter_async_context(dial(url, "answer", await machine.recv()))
            with pytest.raises(Dropped, match="429"):
                await calls.enter_async_context(dial(url, "call", ROOM))

    with_a_machine(scene)
