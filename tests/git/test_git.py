import os

import pytest

from gatepost.core.error import GatepostError
from gatepost.git import Git


@pytest.mark.parametrize(
    ("said", "way_on"),
    [
        ("fatal: cannot update ref: couldn't write '/r/.git/refs/a.lock'", "gatepost doctor"),
        ("error: unable to write file a.txt", "gatepost doctor"),
        ("fatal: write error: No space left on device", "gatepost doctor"),
        ("fatal: Unable to create '/r/.git/index.lock': Permission denied", "gatepost doctor"),
        ("git@example.com: Permission denied (publickey).", "git status"),
        ("fatal: bad revision", "git status"),
    ],
)
def test_where_git_cannot_write_the_way_on_is_to_examine_the_storage(repo, said, way_on):
    git = Git(repo.path, os.environ).using('alias.fail=!echo "$SAID" >&2; false', SAID=said)
    with pytest.raises(GatepostError) as raised:
        git.run("fail")
    assert raised.value.problem.message == f"`git fail` failed: {said}"
    assert raised.value.problem.next == way_on
