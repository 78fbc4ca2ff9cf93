import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from gatepost.core.error import GatepostError
from gatepost.landing.attest.keys import PublicKey, SigningKey, listed_keys
from gatepost.landing.attest.log import LOG
from gatepost.landing.attest.signing import record
from tests.support.statements import landing


def test_an_independent_dsse_verifier_accepts_the_envelope_and_no_altered_one(repo):
    app = repo.app()
    base = repo.tip()
    commit = repo.commit({"a": "1"})
    record(app.clone, landing(repo, base, commit))
    public = SigningKey(app.places).public
    key = SSlibKey(public.id, "ed25519", "ed25519", {"public": public.raw.hex()})
    envelope = Envelope.from_dict(
        json.loads(repo.git("cat-file", "blob", f"{LOG}:statement.dsse.json"))
    )
    assert envelope.verify([key], 1) == {public.id: key}
    statement = json.loads(envelope.payload)
    assert envelope.payload_type == "application/vnd.in-toto+json"
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": "main", "digest": {"gitCommit": commit, "gitTree": repo.tip("main^{tree}")}}
    ]
    envelope.payload = envelope.payload.replace(b"pass", b"fail")
    with pytest.raises(VerificationError):
        envelope.verify([key], 1)


def test_recording_again_changes_nothing(repo):
    facts = landing(repo, repo.tip(), repo.commit({"a": "1"}))
    for _ in range(2):
        record(repo.app().clone, facts)
    assert repo.git("rev-list", "--count", LOG) == "1"


def test_callers_that_race_for_the_first_key_all_get_the_same_private_one(repo):
    places = repo.app().places
    with ThreadPoolExecutor(8) as pool:
        assert len({key.public for key in pool.map(SigningKey, [places] * 8)}) == 1
    assert [path.stat().st_mode & 0o777 for path in places.state.iterdir()] == [0o600]


def test_a_damaged_key_is_reported_and_kept(repo):
    places = repo.app().places
    path = SigningKey(places).path
    path.write_text("oops")
    with pytest.raises(GatepostError, match="damaged"):
        SigningKey(places)
    assert path.read_text() == "oops"


def test_a_list_of_keys_survives_windows_and_stray_lines():
    kept = PublicKey(b"\xff" * 32, "José at home")
    withdrawn = PublicKey(bytes(32))
    text = f"{kept.line} \r\n\r\n# {withdrawn.line}\r\nssh-rsa AAAA\r\n"
    assert listed_keys(text.encode("utf-8-sig")) == {kept.id: kept}


def test_a_key_with_a_megabyte_of_blanks_in_its_comment_is_read():
    key = PublicKey(bytes(32), "a" + " " * 1_000_000 + "b")
    assert listed_keys(f"{PublicKey(key.raw).line} {key.comment}".encode()) == {key.id: key}


@pytest.mark.live
def test_openssh_reads_the_public_key_and_agrees_on_its_fingerprint(repo):
    public = SigningKey(repo.app().places).public
    done = subprocess.run(
        ["ssh-keygen", "-lf", "-"], input=public.line, capture_output=True, text=True
    )
    assert done.stdout.split()[1] == public.id
