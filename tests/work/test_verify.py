from tests.support.coder import refused


def test_a_pass_is_reused_for_the_same_tree_and_the_same_checks(verified, runs, override):
    verified.shell("git add -A")
    assert verified.work("verify")["checks"][0]["reused"] and len(runs) == 1
    override('[checks]\nsound = "false"')
    refused(verified.try_shell("git commit -m Fix"), "checks have changed")


def test_only_the_checks_due_at_commit_whose_paths_match_are_run(coder, override):
    override('[checks]\nslow = { run = "false", at = ["land"] }\nsound = { run = "false", paths = ["*.py"] }')
    coder.open()
    coder.write("README.md", "More\n")
    assert "checks" not in coder.work("verify")
    coder.shell("git commit -qam Docs")


def test_a_failure_says_whether_it_is_the_baselines_too(coder):
    coder.open()
    coder.write("app.py", "BROKEN\n")
    assert "baseline" not in refused(coder.try_work("verify"), "app.py:1:BROKEN").text
    refused(coder.try_shell("git commit -am Fix"), "have not passed")
    coder.repo.git("commit", "-qam", "Break it")
    coder.write("new.py", "fine\n")
    refused(coder.try_work("verify"), "sound failed too", "work_waive")


def test_a_tree_that_changes_while_the_checks_run_is_not_verified(coder, override):
    override('[checks]\nsound = "echo more >> app.py"')
    coder.open()
    coder.write("app.py", "two\n")
    refused(coder.try_work("verify"), "tree-changed", "app.py")
    coder.repo.write({"app.py": "two\n"})
    refused(coder.try_shell("git commit -am Fix"), "have not passed")


def test_a_change_cannot_pass_by_leaning_on_the_persons_uncommitted_file(coder, override):
    override('[checks]\nsound = "! grep -q helper app.py || test -f helper.py"')
    coder.repo.write({"helper.py": "the person's\n"})
    coder.open()
    coder.write("app.py", "import helper\n")
    assert refused(coder.try_work("verify"), "checks-failed").json["left_out"] == ["helper.py"]


def test_slow_checks_go_on_in_the_background_and_run_once(coder, override, runs, tmp_path):
    def policy(wait):
        check = f"echo >> {runs.file}; until test -e {tmp_path}/go; do sleep 0.02; done"
        override(f'[work]\nwait = {wait}\n[checks]\nsound = "{check}"')

    policy(0)
    coder.open()
    coder.write("app.py", "two\n")
    assert coder.try_work("verify").json["running"] and coder.try_work("verify").json["running"]
    refused(coder.try_shell("git commit -am Fix"), "have not passed")
    policy(120)
    (tmp_path / "go").touch()
    assert coder.work("verify")["verified"] and len(runs) == 1


def test_a_staged_part_is_verified_without_the_rest(coder):
    coder.open()
    coder.write("good.py", "fine\n")
    coder.write("app.py", "BROKEN\n")
    coder.shell("git add good.py")
    assert coder.work("verify", staged=True)["paths"] == ["good.py"]
    refused(coder.try_shell("git commit -am Both"), "changed after", "app.py")
    coder.shell("git commit -qm Part")
    coder.repo.write({"notes.txt": "the person's\n"})
    coder.shell("git add notes.txt")
    refused(coder.try_work("verify", staged=True), "did not change notes.txt")


def test_the_reflection_pause_can_withhold_a_pass(coder, override):
    verdict = """echo '{"verdict": "fail", "notes": "Off the point."}'"""
    override(f"[guards]\nreflection = true\n[roles.reflector]\ncommand = '''{verdict} '''")
    coder.open()
    coder.write("app.py", "two\n")
    refused(coder.try_work("verify"), "Off the point.")


def test_a_python_check_passes_in_a_repository_that_does_not_ignore_bytecode(coder, override):
    override("[checks]\nsound = \"python3 -c 'import app'\"")
    coder.open()
    coder.write("app.py", "two = 2\n")
    assert coder.work("verify")["paths"] == ["app.py"]
