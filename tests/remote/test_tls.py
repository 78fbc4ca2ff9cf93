"""A relay behind a proxy that gives it TLS, with a certificate of the test's own."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, TCPServer, ThreadingTCPServer

import pytest

from tests.support.cli import gatepost

pytestmark = pytest.mark.live


@pytest.fixture
def relay(programs):
    return programs.start("relay", "--port", 0).said["url"]


@pytest.fixture
def tls_port(relay, tmp_path):
    request = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=relay "
        "-addext"
    )
    subprocess.run(
        [*request.split(), "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    class Proxy(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(("127.0.0.1", int(relay.rpartition(":")[2]))) as inner,
            ):
                while data := (ready := select([outer, inner], [], [])[0][0]).recv(65536):
                    (inner if ready is outer else outer).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Proxy) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def test_a_device_pairs_and_calls_through_tls_under_a_path(programs, laptop, tls_port, tmp_path):
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "cert.pem")
    code = programs.start("remote", "--relay", f"127.0.0.1:{tls_port}/gatepost").said["code"]
    assert code.endswith(f"@wss://127.0.0.1:{tls_port}/gatepost")
    machine = programs.start("remote", "connect", code, home=laptop).said["machine"]
    answer = gatepost(
        "remote", "on", machine, "asks", "--json", env=os.environ | {"HOME": str(laptop)}
    )
    assert answer.json["asks"] == []


def test_a_certificate_that_is_not_trusted_or_is_anothers_is_refused(tls_port, tmp_path):
    assert (
        "SSL_CERT_FILE"
        in gatepost("remote", "--relay", f"wss://127.0.0.1:{tls_port}", code=1).stderr
    )
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "cert.pem")
    assert "mismatch" in gatepost("remote", "--relay", f"wss://localhost:{tls_port}", code=1).stderr


def test_a_server_that_speaks_no_tls_is_not_dialled_in_the_clear_and_the_error_says_how():
    with TCPServer(("127.0.0.1", 0), BaseRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        ran = gatepost("remote", "--relay", f"127.0.0.1:{server.server_address[1]}", code=1)
    assert "write ws:// in place of wss://" in ran.stderr
