import re
import shlex

import pytest

from gatepost.context.documents import Decisions
from tests.support.repo import Repo


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ([], "docs/adr/0001-cafe-au-lait.md"),
        (
            ["docs/adr/0000-x.md", "docs/adr/0007-y.md", "docs/adr/README.md"],
            "docs/adr/0008-cafe-au-lait.md",
        ),
        (["doc/adr/ADR-009-x.adoc"], "doc/adr/ADR-010-cafe-au-lait.md"),
        (["adr/9_x.md", "adr/10_y.md"], "adr/11_cafe-au-lait.md"),
        (["docs/decisions/template.md"], "docs/decisions/0001-cafe-au-lait.md"),
        (["docs/adr/2024-05-06-x.md"], r"docs/adr/20\d\d-\d\d-\d\d-cafe-au-lait.md"),
    ],
)
def test_a_record_follows_the_repositorys_numbering(present, expected):
    assert re.fullmatch(expected, Decisions.among(present).next_path("Café au lait!"))


def test_init_writes_no_prose(repo):
    repo.gatepost("init", "--check", "true")
    assert [file.name for file in repo.path.rglob("*.md")] == ["README.md"]


def test_each_document_appears_with_its_first_content(repo):
    repo.govern("")
    repo.gatepost("context", "term", "Order", " ", code=2)
    assert not (repo.path / "CONTEXT.md").exists()
    repo.gatepost("context", "term", "Order", "a paid basket")
    repo.gatepost("context", "adr", "Use cents", "Floats drift.")
    assert "- **Order**: a paid basket\n" in (repo.path / "CONTEXT.md").read_text()
    assert "Floats drift." in (repo.path / "docs/adr/0001-use-cents.md").read_text()


def test_a_term_joins_the_glossary_and_the_file_keeps_its_form(repo):
    repo.write(
        {
            "CONTEXT.md": (
                "\ufeff# Shop\r\n\r\n## Terms\r\n\r\n- **A**: a\r\n\r\n## Rules\r\nNone.\r\n"
            )
        }
    )
    repo.gatepost("context", "term", "B", "b")
    expected = (
        "\ufeff# Shop\r\n\r\n## Terms\r\n\r\n- **A**: a\r\n- **B**: b\r\n\r\n## Rules\r\nNone.\r\n"
    )
    assert (repo.path / "CONTEXT.md").read_bytes().decode() == expected
    assert (
        repo.gatepost("context", "term", "b", "again", "--json", code=1).json["error"]["code"]
        == "duplicate"
    )


def test_the_way_on_works_in_a_path_with_an_apostrophe(tmp_path):
    repo = Repo.create(tmp_path / "Ada's shop")
    repo.write({"CONTEXT.md": "- **Order**: a paid basket\n"})
    way_on = repo.gatepost("context", "term", "Order", "again", "--json", code=1).json["error"][
        "next"
    ]
    assert shlex.split(way_on) == ["${EDITOR:-vi}", str(repo.path / "CONTEXT.md")]
