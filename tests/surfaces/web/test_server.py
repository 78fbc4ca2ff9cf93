import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from gatepost.surfaces.web.server import listen, serving
from tests.support.console import Client


def test_requests_that_outlast_the_server_are_ended_without_a_traceback(capfd):
    arrived = threading.Barrier(3, timeout=60)

    async def endless(scope, receive, send):
        if scope["type"] == "http":
            if scope["path"] == "/stream":
                await send({"type": "http.response.start", "status": 200})
                await send({"type": "http.response.body", "body": b"So far", "more_body": True})
            await asyncio.to_thread(arrived.wait)
            await asyncio.Future()

    listener = listen("127.0.0.1", 0)
    client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}", "token")
    with ThreadPoolExecutor() as pool, serving(endless, listener, threading.Event()):
        call = pool.submit(client.call, "land")
        stream = pool.submit(client.get, "/stream")
        arrived.wait()
    assert call.result().refusal == (503, "server-stopped")
    assert stream.result().text == "So far"
    assert not capfd.readouterr().err
