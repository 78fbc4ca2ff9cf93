import os
import re

import pytest

from gatepost.agents.model import files
from gatepost.agents.model.files import Refused


@pytest.mark.parametrize(
    "name", ["../out", "link/out", "dangling", ".git/config", "sub/.GIT", "{outside}/out"]
)
def test_no_path_leads_out_of_the_checkout_or_into_gits_own(name, tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    (checkout / "link").symlink_to(tmp_path)
    (checkout / "dangling").symlink_to(tmp_path / "new")
    with pytest.raises(Refused):
        files.inside(checkout, name.format(outside=tmp_path))


def test_an_edit_keeps_line_endings_a_bom_and_foreign_bytes(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
    assert files.read(path, 1) == "one\ntwo\ncaf\\xe9\n"
    files.edit(path, "one\ntwo", "1\n2")
    files.edit(path, "2", "2\n3")
    assert path.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n3\r\ncaf\xe9\r\n"


@pytest.mark.parametrize("old", ["a", "missing"])
def test_an_edit_that_is_not_unique_changes_nothing(old, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("a a")
    with pytest.raises(Refused, match="exactly once"):
        files.edit(path, old, "b")
    assert path.read_text() == "a a"


def test_the_pages_of_a_long_file_add_up_to_it(tmp_path):
    path = tmp_path / "long.txt"
    text = "".join(f"line\f{n}\n" for n in range(9000))
    path.write_text(text)
    pages = [files.read(path, 1)]
    while more := re.search(r"\[Read on from line (\d+) of 9000]$", pages[-1]):
        pages[-1:] = [pages[-1][: more.start()], files.read(path, int(more[1]))]
    assert len(pages) == 3
    assert "".join(pages) == text


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refused):
        files.read(tmp_path / "pipe", 1)
    with pytest.raises(Refused):
        files.write(tmp_path / "pipe", "x")


def test_a_binary_is_not_read(tmp_path):
    (tmp_path / "binary").write_bytes(b"\0")
    with pytest.raises(Refused):
        files.read(tmp_path / "binary", 1)
