import os

import pytest

from tests.support.manual import ROOT, Page, blocks

CHECK = """
set -e
[ "$NPM_TOKEN $AWS_SECRET_ACCESS_KEY $GH_TOKEN" = "dummy dummy " ]
grep -q _authToken ~/.npmrc
echo kept > ~/.cache-of-mine/file
echo lost > ~/.other
"""


@pytest.mark.live
def test_the_settings_open_what_they_name_and_no_more(repo, home):
    with Page("docs/confinement.md", repo.path):
        [settings] = blocks(ROOT / "docs/confinement.md", "toml")
    os.environ.update(dict.fromkeys(("NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN"), "dummy"))
    (home / ".npmrc").write_text("//example.com/:_authToken=dummy")
    repo.govern(f"{settings}[checks]\ntest = '''{CHECK}'''\n[roles.reviewer]\nnone = true")
    repo.branch("change", {"a": "1"})
    repo.gatepost("land", "change")
    assert (home / ".cache-of-mine/file").read_text() == "kept\n"
    assert not (home / ".other").exists()
    assert "confined by bubblewrap" in repo.gatepost("doctor", code=None).stdout
