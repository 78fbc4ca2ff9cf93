import json

import pytest

from gatepost.core.error import GatepostError
from gatepost.ledger.clone import archive

GOAL = {"number": 1, "step": "todo", "request": "Write the café's menu", "target": "main"}
ENTRY = {
    "sequence": 1,
    "goal": 1,
    "occurrence": 1,
    "at": 1.0,
    "fact": {"kind": "noted", "text": "Seen"},
}


def exported(path, goals, entries):
    header = {
        "format": "gatepost-ledger",
        "version": 1,
        "goals": len(goals),
        "entries": len(entries),
    }
    rows = [{"entry": ENTRY | fields, "subject": None} for fields in entries]
    path.write_text(
        "".join(
            f"{json.dumps(line)}\n"
            for line in [header, *(GOAL | fields for fields in goals), *rows]
        )
    )
    return path


@pytest.mark.parametrize(
    ("goals", "entries", "why"),
    [
        ([{}, {}], [], "line 3: g1 is repeated"),
        ([{"step": "someday"}], [], "line 2: Invalid enum value"),
        ([{"number": 2**70}], [], "line 2: a number is out of range"),
        ([{"priority": 2**31}], [], "line 2: a number is out of range"),
        ([{"branch": "a\0"}], [], "line 2: a name has a NUL"),
        ([{"after": [7]}], [], "line 2: g1 comes after a goal that is missing"),
        ([{"step": "quality"}], [], "line 2: g1 is in quality, and has no commit"),
        ([{}], [{}, {}], "line 4: the entry is repeated"),
        ([{}], [{"goal": 2}], "line 3: the entry is of a goal that is missing"),
        ([{}], [{"occurrence": 2**64}], "line 3: a number is out of range"),
        ([{}], [{"at": 1e300}], "line 3: a number is out of range"),
    ],
)
def test_a_record_that_no_ledger_could_have_written_is_refused_by_its_line(
    tmp_path, goals, entries, why
):
    with pytest.raises(GatepostError, match=why):
        archive.read(exported(tmp_path / "export", goals, entries))


@pytest.mark.parametrize(
    "content",
    [b"", b"\n\n", b"\xff\xfe{\0", b'{"format": "\xff"}', b'{"other": ' + b"[" * 100_000],
    ids=range(5),
)
def test_a_file_that_is_no_export_is_refused(tmp_path, content):
    (tmp_path / "export").write_bytes(content)
    with pytest.raises(GatepostError, match="not a whole export"):
        archive.read(tmp_path / "export")


def test_a_bom_crlf_and_blank_lines_change_nothing(tmp_path):
    path = exported(tmp_path / "export", [{}], [{}])
    plain = archive.read(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert archive.read(path) == plain
    assert plain.goals[0].request == GOAL["request"]
