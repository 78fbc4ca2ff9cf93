from tests.support.manual import Page


def test_the_page_on_init_can_be_followed(repo):
    repo.commit({"Makefile": "test:\n\ttest -f Makefile\n"})
    with Page("docs/init.md", repo.path) as page:
        assert "make test" in page.run("gatepost init").text
        assert "passed" in page.run("gatepost init --trial").text
