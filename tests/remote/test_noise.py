import json
from pathlib import Path

import pytest
from noise.connection import Keypair, NoiseConnection

from gatepost.remote.channel import PROTOCOL

PUBLISHED = json.loads(Path(__file__).with_name("noise-vectors.json").read_text())["vectors"]
VECTORS = {vector["protocol_name"]: vector for vector in PUBLISHED}


def party(vector, side):
    noise = NoiseConnection.from_name(vector["protocol_name"].encode())
    noise.set_as_initiator() if side == "init" else noise.set_as_responder()
    noise.set_prologue(bytes.fromhex(vector[f"{side}_prologue"]))
    noise.set_keypair_from_private_bytes(Keypair.STATIC, bytes.fromhex(vector[f"{side}_static"]))
    noise.set_keypair_from_private_bytes(
        Keypair.EPHEMERAL, bytes.fromhex(vector[f"{side}_ephemeral"])
    )
    if pinned := vector.get(f"{side}_remote_static"):
        noise.set_keypair_from_public_bytes(Keypair.REMOTE_STATIC, bytes.fromhex(pinned))
    noise.start_handshake()
    return noise


@pytest.mark.filterwarnings("ignore:One of ephemeral keypairs is already set")
@pytest.mark.parametrize("name", sorted({PROTOCOL.decode(), *VECTORS}))
def test_the_library_matches_the_published_vectors(name):
    vector = VECTORS[name]
    sender = party(vector, "init")
    receiver = party(vector, "resp")
    for message in vector["messages"]:
        payload = bytes.fromhex(message["payload"])
        shaken = sender.handshake_finished
        sent = bytes(sender.encrypt(payload) if shaken else sender.write_message(payload))
        assert sent.hex() == message["ciphertext"]
        assert (receiver.decrypt(sent) if shaken else receiver.read_message(sent)) == payload
        sender, receiver = receiver, sender
    assert (
        sender.get_handshake_hash().hex()
        == receiver.get_handshake_hash().hex()
        == vector["handshake_hash"]
    )
