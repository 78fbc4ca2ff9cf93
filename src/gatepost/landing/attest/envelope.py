"""DSSE envelopes, version 1."""

from collections.abc import Iterable

from msgspec import Struct

from gatepost.landing.attest.keys import PublicKey, SigningKey


class Signature(Struct, frozen=True):
    sig: bytes
    keyid: str = ""


class Envelope(Struct, frozen=True, rename="camel"):
    payload_type: str
    payload: bytes
    signatures: tuple[Signature, ...]

    @classmethod
    def signed(cls, payload_type: str, payload: bytes, key: SigningKey) -> "Envelope":
        return cls(
            payload_type,
            payload,
            (Signature(key.sign(_encoding(payload_type, payload)), key.public.id),),
        )

    def signer(self, keys: Iterable[PublicKey]) -> PublicKey | None:
        message = _encoding(self.payload_type, self.payload)
        # One for each key, or a few thousand false ones would have the whole payload hashed as often.
        signatures = {signature.keyid: signature.sig for signature in self.signatures}
        return next(
            (
                key
                for key in keys
                if key.id in signatures and key.signed(message, signatures[key.id])
            ),
            None,
        )


def _encoding(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
