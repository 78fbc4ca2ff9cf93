"""No order of requests, edits, lost events, crashes and transitions has an unverified commit called verified."""

import itertools
import os

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from gatepost.app.work import provenance, verifier, workplaces
from gatepost.core.error import GatepostError
from gatepost.core.event import Moment
from tests.support.coder import Coder
from tests.support.repo import Repo

# The check itself notes each tree that it passes, so the oracle shares nothing with the gate.
POLICY = """
[workspace]
confine = false
[checks]
sound = '''! grep -qs BROKEN *.py && export GIT_INDEX_FILE="$SEEN.index" && rm -f "$GIT_INDEX_FILE" &&
    git add -A && git write-tree >> "$SEEN"'''
"""
COMMITS = ["git add -A && git commit -qm C", "git commit -qam C", "git commit -qm C", "git commit -qa --amend -m C"]

files = st.sampled_from(["a.py", "b.py", "c.py"])
contents = st.sampled_from(["1\n", "2\n", "3\n", "BROKEN\n"])


class Session(RuleBasedStateMachine):
    def __init__(self, folder, tally):
        super().__init__()
        self.repo = Repo.create(folder / "repo")
        self.repo.govern(POLICY, {"a.py": "0\n", "b.py": "0\n"})
        self.repo.git("switch", "--quiet", "--create", "topic")
        self.seen = folder / "seen"
        self.seen.touch()
        os.environ["SEEN"] = str(self.seen)
        self.coder = Coder(self.repo, folder.name)
        self.tally = tally
        self.bound = True
        self.unjudged = []

    @initialize()
    def start(self):
        self.id = self.coder.open()
        self.coder.write("a.py", "1\n")

    @rule(carries_on=st.booleans())
    def request(self, carries_on):
        self.coder.hear(Moment.TURN_END)
        self.coder.request()
        self.bound = carries_on and self.coder.try_work("continue").ok

    @rule(file=files, content=contents, post=st.booleans(), crash=st.booleans())
    def edit(self, file, content, post, crash):
        assert self.coder.try_write(file, content, post=post).ok == self.bound
        if crash:
            self.coder.restart()

    @rule(file=files, content=contents)
    def persons_edit(self, file, content):
        self.repo.write({file: content})

    @rule(verb=st.sampled_from(["pause", "resume", "complete", "abandon"]), reopen=st.booleans())
    def transition(self, verb, reopen):
        if self.coder.try_work(verb).ok:
            self.bound = verb == "resume"
        if reopen:
            self.id, self.bound = self.coder.open(), True

    @rule(staged=st.booleans(), crash=st.booleans())
    def verify(self, staged, crash):
        def die(_):
            raise GatepostError("crash", "The process died as a check began.", "")

        app = self.repo.app(progress=die) if crash else self.repo.app()
        with workplaces(app) as places:
            place = places(str(app.clone.root))
            try:
                verifier(app, place).verify(place.books.work(self.id), staged=staged)
            except GatepostError as error:
                assert error.code in ("crash", "unrelated-files")

    @rule(command=st.sampled_from(COMMITS), late=st.none() | contents, post=st.booleans(), verifies=st.booleans())
    def commit(self, command, late, post, verifies):
        if verifies:
            self.verify(staged=False, crash=False)
        before = self.repo.tip("HEAD")
        self.coder.try_shell(f"echo {late.strip()} > a.py && {command}" if late else command, post=post)
        made = self.repo.tip("HEAD") != before
        self.tally.append(made)
        if made:
            assert self.bound and self.was_passed("HEAD")
            self.unjudged.append(self.repo.tip("HEAD"))

    @rule(content=contents, post=st.booleans())
    def commit_by_plumbing(self, content, post):
        def plumbing():
            self.repo.write({"b.py": content})
            self.repo.git("add", "b.py")
            commit = self.repo.git("commit-tree", "-p", "HEAD", "-m", "P", self.repo.git("write-tree"))
            self.repo.git("update-ref", "HEAD", commit)
            self.unjudged.append(commit)

        self.coder.try_shell("python3 -Sc pass | $(echo cat)", meanwhile=plumbing, post=post)

    @invariant()
    def what_is_called_verified_was(self):
        facts = provenance(self.repo.app(), self.unjudged)
        for fact in facts.commits if facts else ():
            assert fact.standing.startswith("unverified") or self.was_passed(fact.commit)

    def was_passed(self, commit):
        return self.repo.tip(f"{commit}^{{tree}}") in self.seen.read_text().split()


def test_no_unverified_commit_is_ever_called_verified(tmp_path):
    folders, tally = (tmp_path / str(it) for it in itertools.count()), []
    limits = settings(max_examples=6, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Session(next(folders), tally), settings=limits)
    assert set(tally) == {True, False}
