import re

from hypothesis import given
from hypothesis import strategies as st

from gatepost.operations.actions.count import Count, _counted


@given(st.lists(st.text("aé \r\n", max_size=5), max_size=5))
def test_a_count_does_not_depend_on_where_the_text_is_cut(chunks):
    text = "".join(chunks)
    assert _counted(chunks, 0) == Count(
        len(text.splitlines()), len(re.findall(r"\S+", text)), len(text), 0
    )


def test_a_file_is_counted_without_its_bom(repo):
    repo.write({"a b.txt": "\ufeffun café\r\ndeux"})
    assert repo.gatepost("count", "a b.txt").stdout == "2 lines, 3 words, 13 characters, 17 bytes\n"


def test_a_binary_file_is_refused(repo):
    repo.write({"a.bin": b"\xff\xfe"})
    assert "not UTF-8" in repo.gatepost("count", "a.bin", code=2).stderr
