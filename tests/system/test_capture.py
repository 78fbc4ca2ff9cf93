import pytest

from gatepost.system import secrets
from gatepost.system.capture import Capture

KNOWN = "ZZZ café\nZZZ ZZZ"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "ZZZZZZZZ\n" * 5 + "-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    "secret", [KNOWN, KEY, "ghp_" + "Z" * 36, "password=ZZZZZZZZZZ", "https://me:ZZZZZZ@host"]
)
def test_no_part_of_a_secret_survives_wherever_the_output_is_cut(secret):
    for before in range(0, 900, 3):
        capture = Capture(400, [KNOWN])
        capture.add(b";" * before + secret.encode() + b";" * (900 - before))
        assert "Z" not in secrets.redact(capture.text(), [KNOWN])


def test_what_is_left_out_is_counted():
    capture = Capture(8)
    for _ in range(10_000):
        capture.add(b"0123456789")
    assert capture.text() == "01\n[99,992 bytes left out]\n456789"
