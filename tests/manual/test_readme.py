from tests.manual.test_landing import IMPLEMENTER
from tests.support.landing import PASS, toml
from tests.support.manual import ROOT, Page


def test_the_readme_can_be_followed(repo, home):
    """The reader has no host, and has bound the roles to commands for all projects."""
    (config := home / ".config/gatepost/config.toml").parent.mkdir(parents=True)
    config.write_text(toml("roles.reviewer", command=PASS) + IMPLEMENTER)
    repo.commit({"Makefile": "test:\n\ttest -f Makefile\n"})
    commit = repo.branch("my-branch", {"feature.py": ""})
    with Page("README.md", repo.path) as page:
        assert "landed exactly" in page.run("scripts/gatepost demo", cwd=ROOT).stdout
        page.take("scripts/test")  # which is running
        assert "make test" in page.run("gatepost init").stdout
        page.run("gatepost land")
        assert repo.tip() == commit
        page.run("gatepost goal add")
        assert "uploads.py" in repo.files()
        assert "gatepost goal approve g2" in page.run("gatepost status").stdout
