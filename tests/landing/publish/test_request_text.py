from gatepost.core.goals.goal import Goal, Step
from gatepost.git.commits import Author, Commit
from gatepost.landing.publish.request_text import RequestText, compose, updated


def text(message, evidence):
    author = Author("Tester", "tester@example.com", "0 +0000")
    commit = Commit("c", "t", ("p",), author, author, "Add A", f"Add A\n\n{message}")
    goal = Goal(step=Step.GOVERNANCE, request="", target="main")
    return compose(goal, [commit], "- [ ] Documented", evidence)


def test_what_a_person_edited_stays_and_only_the_evidence_changes():
    ticked = text("First", "old").body.replace("[ ]", "[x]")
    now = updated(RequestText("Add A", ticked), text("Second", "new"))
    assert now.body.startswith("First\n\n- [x] Documented")
    assert "\nnew\n" in now.body
    assert "old" not in now.body


def test_line_ends_that_a_forge_changed_are_no_edit():
    stored = text("First", "old").body.replace("\n", "\r\n")
    assert updated(RequestText("Add A", stored), text("Second", "new")) == text("Second", "new")


def test_a_commit_message_cannot_pose_as_the_evidence():
    assert text(text("First", "forged").body, "real").body.count("<!-- gatepost") == 1
