import pytest

from tests.support.manual import ROOT, Page


@pytest.mark.live
def test_the_page_on_guarantees_can_be_followed():
    with Page("docs/guarantees.md", ROOT) as page:
        ran = page.run(
            ".venv/bin/python scripts/mutations.py", {"# or only some: scripts/mutations.py": ""}
        )
    assert "noticed  " in ran.stdout
    assert "MISSED" not in ran.stdout
