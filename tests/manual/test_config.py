import re

from tests.support.manual import ROOT


def test_the_reference_says_what_every_setting_means():
    meanings = re.findall(
        r"^\| `(\w+)` \|.*(?<!\\)\|(.*) \|$", (ROOT / "docs/config.md").read_text(), re.MULTILINE
    )
    assert meanings
    assert [
        name for name, meaning in meanings if not meaning.strip() or meaning.startswith(" from `")
    ] == []
