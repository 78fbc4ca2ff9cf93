from gatepost.landing import callers


def lock_files(clone):
    return list(clone.lock_file("callers").parent.glob("callers-*"))


def test_a_caller_that_leaves_removes_its_file_and_those_of_killed_callers(repo):
    repo.govern("")
    clone = repo.app().clone
    with callers.present(clone, "ours"):
        clone.lock_file("callers-killed").touch()
        assert len(lock_files(clone)) == 2
    assert lock_files(clone) == []


def test_a_caller_stays_present_when_others_leave(repo):
    repo.govern("")
    clone = repo.app().clone
    with callers.present(clone, "ours"):
        for conditions in ("ours", "theirs"):
            with callers.present(clone, conditions):
                pass
        assert callers.is_present(clone, "ours")
        assert not callers.is_present(clone, "theirs")
