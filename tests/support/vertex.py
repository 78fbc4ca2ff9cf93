"""Vertex AI and Google's token service on loopback, as their documentation describes them."""

import base64
import json
import os
import re
import threading
import time
from collections import deque
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support import wire

_PLACE = r"/v1/projects/(?P<project>[\w-]+)/locations/(?P<region>[\w-]+)/"
# Each method, and the path under which the scripted model speaks its format.
_METHODS = {
    r"publishers/anthropic/models/[\w.@-]+:streamRawPredict": "/messages",
    r"publishers/google/models/[\w.-]+:streamGenerateContent\?alt=sse": "/streamGenerateContent",
    r"publishers/mistralai/models/[\w.@-]+:streamRawPredict": "/chat/completions",
    r"endpoints/openapi/chat/completions": "/chat/completions",
}


@cache
def _private_key():
    form = (
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.NoEncryption(),
    )
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


class FakeVertex(ThreadingHTTPServer):
    """`faults` are met first, one a request: None, "cut" for a stream that breaks off, or (status, headers)."""

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.model = model
        self.faults = deque()
        self.lifetime = 3600
        self.disabled = set()  # accounts
        self.issued = []
        self.revoked = set()  # tokens
        self.calls = []  # (path, token, time)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def sign_in(self, account):
        """Writes a service account's key where Application Default Credentials finds it."""
        path = Path.home() / "key.json"
        key = {
            "type": "service_account",
            "project_id": "own-project",
            "private_key": _private_key(),
        }
        path.write_text(
            json.dumps(
                key | {"client_email": f"{account}@example.com", "token_uri": f"{self.url}/token"}
            )
        )
        os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = str(path)

    def grant(self, form):
        claims = json.loads(
            base64.urlsafe_b64decode(parse_qs(form)["assertion"][0].split(".")[1] + "==")
        )
        account = claims["iss"].partition("@")[0]
        if (
            account in self.disabled
            or claims["scope"] != "https://www.googleapis.com/auth/cloud-platform"
        ):
            return 400, {"error": "invalid_grant", "error_description": "The account is disabled"}
        self.issued.append(f"{account}-{len(self.issued) + 1}")
        return 200, {
            "access_token": self.issued[-1],
            "expires_in": self.lifetime,
            "token_type": "Bearer",
        }

    def predict(self, path, headers, body):
        spoken = next(
            (writer for method, writer in _METHODS.items() if re.fullmatch(_PLACE + method, path)),
            None,
        )
        if spoken is None:
            return _error(404, f"Nothing is served at {path}")
        if spoken == "/messages" and ("model" in body or "anthropic_version" not in body):
            return _error(400, "Claude takes `anthropic_version` and no `model`")
        if "openapi" in path and "/" not in body["model"]:
            return _error(400, "Expected PUBLISHER/MODEL")
        return self.model.reply(spoken, headers, body)


def _error(status, message):
    return status, {"error": {"code": status, "message": message}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        vertex = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/token":
            return self._send(*vertex.grant(body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        vertex.calls.append((self.path, token, time.monotonic()))
        if (
            token not in vertex.issued
            or token in vertex.revoked
            or "x-goog-api-key" in self.headers
        ):
            return self._send(*_error(401, "Request had invalid authentication credentials."))
        fault = vertex.faults.popleft() if vertex.faults else None
        if isinstance(fault, tuple):
            return self._send(
                *_error(fault[0], "Resource exhausted. Please try again later."), fault[1]
            )
        headers = {name.lower(): value for name, value in self.headers.items()}
        return self._send(*vertex.predict(self.path, headers, json.loads(body)), cut=fault == "cut")

    def _send(self, status, reply, headers=(), cut=False):
        streamed = isinstance(reply, list)
        data = (wire.as_stream(reply) if streamed else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        for name, value in {"Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) * 2 // 3] if cut else data)

    def log_message(self, *_):
        pass
