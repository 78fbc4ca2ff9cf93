"""DSSE envelopes, version 1."""

from collections.abc import Iterable

from msgspec import Struct

from gatepost.landing.attest.keys import PublicKey, SigningKey


class Signature(Struct, frozen=True):
    """One signature, with the id of the key that claims it."""

    sig: bytes
    keyid: str = ""


class Envelope(Struct, frozen=True, rename="camel"):
    """A payload and its signatures."""

    payload_type: str
    payload: bytes
    signatures: tuple[Signature, ...]

    @classmethod
    def signed(cls, payload_type: str, payload: bytes, key: SigningKey) -> "Envelope":
        signature = Signature(key.sign(_encoding(payload_type, payload)), key.public.id)
        return cls(payload_type, payload, (signature,))

    def signer(self, keys: Iterable[PublicKey]) -> PublicKey | None:
        """Return the first of the keys that has signed the payload."""
        message = _encoding(self.payload_type, self.payload)
        # One for each key, or a few thousand false ones would have the payload hashed as often.
        signatures = {signature.keyid: signature.sig for signature in self.signatures}
        for key in keys:
            if key.id in signatures and key.signed(message, signatures[key.id]):
                return key
        return None


def _encoding(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
