import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.app import App
from gatepost.core.error import GatepostError
from gatepost.remote.control import code_or_machine
from gatepost.remote.pairing import Address, Code, relay_address
from gatepost.remote.pairings import Pairings
from gatepost.system.places import Places

LATER = time.time() + 3600


@pytest.fixture
def pairings(home):
    with Pairings(Places.of({"HOME": str(home)})) as opened:
        yield opened


@given(st.binary(min_size=60, max_size=60), st.integers(0, 120))
def test_a_code_survives_being_wrapped_by_a_terminal(packed, at):
    code = Code(Address("wss://relay.example.com:8443/r", packed[:12], packed[12:44]), packed[44:])
    assert Code.parse(f" {str(code)[:at]}\r\n  {str(code)[at:]}\n") == code


@pytest.mark.parametrize(
    "piece", [slice(3), slice(40), slice(99), slice(100), slice(30, 60), slice(90, None)]
)
def test_a_piece_of_a_code_is_not_taken_for_a_machines_name(pairings, home, piece):
    address = Address("ws://r", bytes(12), bytes(32))
    app = App(home, {"HOME": str(home)})
    pairings.pin("gp1-desk", address)
    assert code_or_machine(app.places, "gp1-desk") == Code(address, b"")
    with pytest.raises(GatepostError, match="not a whole pairing code"):
        code_or_machine(app.places, str(Code(address, bytes(16)))[piece])


@given(st.text())
def test_other_text_is_no_code(text):
    with pytest.raises(GatepostError):
        Code.parse(f"gp1{text}@relay")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("r.example", "wss://r.example"),
        ("https://r.example/a/", "wss://r.example/a"),
        ("ws://[::1]:9", "ws://[::1]:9"),
    ],
)
def test_a_relay_has_tls_unless_its_address_says_otherwise(given, meant):
    assert relay_address(given) == meant


@pytest.mark.parametrize(
    "given", ["", "ftp://r", "ws://r:99999", "ws://r; rm x", "ws://user:word@r"]
)
def test_a_malformed_relay_is_refused(given):
    with pytest.raises(GatepostError, match="not the address of a relay"):
        relay_address(given)


def test_a_code_pairs_one_device(pairings):
    pairings.offer(b"secret", LATER)
    assert not pairings.admit(b"one", "laptop", b"guess")
    assert not pairings.admit(b"one", "laptop", b"")
    assert pairings.admit(b"one", "laptop", b"secret").name == "laptop"
    assert not pairings.admit(b"two", "laptop", b"secret")
    assert pairings.admit(b"one", "", b"").name == "laptop"


def test_a_code_that_has_expired_or_was_replaced_pairs_nothing(pairings):
    pairings.offer(b"replaced", LATER)
    pairings.offer(b"expired", time.time() - 1)
    assert not pairings.admit(b"one", "laptop", b"replaced")
    assert not pairings.admit(b"one", "laptop", b"expired")


def test_a_revoked_device_cannot_return_with_a_code_that_it_saw(pairings):
    pairings.offer(b"first", LATER)
    pairings.admit(b"one", "laptop", b"first")
    pairings.offer(b"second", LATER)
    assert pairings.revoke("laptop")
    assert not pairings.admit(b"one", "laptop", b"second")


def test_a_machine_cannot_take_anothers_name_or_put_a_command_in_its_own(pairings):
    names = [
        pairings.pin(name, Address("ws://r", b"room", bytes([n]))).name
        for n, name in enumerate(["a", "a", "-$(b)"])
    ]
    assert names == ["a", "a-2", "b"]
