"""`gatepost serve` as a user starts it, and a browser to look at it with."""

import http.client
import json
import shutil
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.cli import PROGRAM

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
AUTHORS = '[roles.planner]\ncommand = "echo A plan"\n[roles.implementer]\ncommand = "touch made; echo Done"\n'


@dataclass
class Got:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]


class Client:
    def __init__(self, origin, token, **more):
        self.origin = origin
        self.token = token
        self.url = f"{origin}/?token={token}"
        vars(self).update(more)

    def send(self, method, path, body=None, headers=None, token=True):
        bearer = (
            {"Authorization": f"Bearer {self.token if token is True else token}"} if token else {}
        )
        connection = http.client.HTTPConnection(urlsplit(self.origin).netloc, timeout=120)
        connection.request(method, path, body, bearer | (headers or {}))
        return connection.getresponse()

    def request(self, *args, **options):
        with closing(self.send(*args, **options)) as response:
            return Got(response.status, response.headers, response.read().decode())

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def call(self, name, given=None, **options):
        return self.request(
            "POST", "/api/" + name.replace(" ", "/"), json.dumps(given or {}), **options
        )

    def events(self, headers=None):
        response = self.send("GET", "/api/events", headers=headers)

        def each():
            with closing(response):
                while lines := list(iter(lambda: response.readline().decode().rstrip("\n"), "")):
                    if "data" in (event := dict(line.partition(": ")[::2] for line in lines)):
                        yield event | {"data": json.loads(event["data"])}

        return each()


@contextmanager
def served(directory, *options):
    argv = [PROGRAM, "serve", "--json", "--port", "0", *options]
    with subprocess.Popen(
        argv, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield Client(**json.loads(process.stdout.readline()), process=process)
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed. Run scripts/live/chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
