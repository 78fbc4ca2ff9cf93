"""From `goal add` to the target, and the ways back."""

import pytest

from gatepost.core.goals.goal import Step
from gatepost.core.goals.history import Entered, Erred, Noted, Reported
from gatepost.landing.verify.review import SKILL_FILE
from gatepost.operations.landing import goal
from tests.support.cli import gatepost
from tests.support.landing import FAIL, PASS, toml
from tests.support.repo import Repo

OWN_FILE = 'touch "$(basename "$PWD").txt"'


def roles(yard, **commands):
    """Each role keeps its latest brief under its own name."""
    return "".join(
        toml(f"roles.{role}", command=f'cp "$GATEPOST_BRIEF" {yard.file(role)}; {it}')
        for role, it in commands.items()
    )


def add(repo, text="Write it", **options):
    return goal.add(repo.app(), text, **options)


def test_a_goal_is_planned_critiqued_written_tested_and_landed(yard, repo):
    planner = 'if grep -q \'"critique"\' "$GATEPOST_BRIEF"; then echo final plan; else echo first draft; fi'
    cast = roles(
        yard,
        planner=planner,
        critic="echo too vague",
        implementer="echo a > a; echo wrote a",
        tester="touch t",
    )
    base = yard.govern("test -e a -a -e t", more=cast, files={"CONTEXT.md": "A shop."})
    assert repo.gatepost("goal", "add", "Add a\n\nIn detail.", "--json").json["id"] == "g1"
    repo.gatepost("run")
    assert yard.brief("critic")["draft"] == "first draft"
    assert yard.brief("implementer")["plan"] == "final plan"
    review = yard.brief()
    assert review["plan"] == "final plan"
    assert review["context"]["CONTEXT.md"] == "A shop."
    assert "wrote a" in review["implementation"]
    assert "+a" in yard.brief("tester")["diff"]
    assert repo.tip("main^") == base
    assert repo.git("log", "-1", "--format=%s") == "Add a"
    assert yard.log("reviewed") == [yard.tip]
    assert [it.step for it in yard.facts(Entered)] == [
        "todo",
        "plan",
        "implement",
        "quality",
        "governance",
        "review",
    ]
    landed = yard.tip
    assert "gatepost goal approve g1" in repo.gatepost("status").stdout
    repo.gatepost("goal", "approve", "g1")
    assert yard.goal().step == Step.DONE
    assert yard.tip == landed


def test_a_planner_that_changes_a_file_fails_the_goal(yard, repo):
    yard.govern(
        more=roles(yard, planner="touch sneaky; echo plan", implementer=OWN_FILE), confine=False
    )
    add(repo)
    assert yard.run_to_failure() == "plan-changed-files"


@pytest.mark.parametrize(
    ("cast", "code"), [({}, "no-implementer"), ({"implementer": "true"}, "no-change")]
)
def test_a_goal_that_nobody_writes_fails(yard, repo, cast, code):
    yard.govern(more=roles(yard, **cast))
    add(repo)
    assert yard.run_to_failure() == code


def test_a_failed_agents_work_is_kept(yard, repo):
    yard.govern(more=roles(yard, implementer="echo half > a; exit 1"))
    add(repo)
    assert yard.run_to_failure() == "provider-error"
    assert repo.git("show", yard.facts(Noted)[-1].text.split()[-1] + ":a") == "half"


def test_eight_goals_start_at_once_and_leave_no_stray_branch(yard, repo):
    yard.govern(more=roles(yard, implementer=f"{yard.hold('writing')}; {OWN_FILE}"), agents=8)
    for _ in range(8):
        add(repo)
    config = (repo.path / ".git/config").read_bytes()
    running = yard.start("run")
    yard.reach("writing", 8)
    yard.release("writing")
    assert running.wait() == 0
    assert {f"g{n}.txt" for n in range(1, 9)} <= set(yard.files)
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    assert (repo.path / ".git/config").read_bytes() == config
    assert "/g1 " not in repo.git("worktree", "list")


@pytest.mark.one_machine
def test_priority_and_after_decide_the_order(yard, repo):
    yard.govern(
        more=roles(
            yard, implementer=f'basename "$PWD" >> {yard.file("order")}; ls g*.txt; {OWN_FILE}'
        ),
        agents=1,
    )
    add(repo)
    add(repo, priority=9, after=("g1",))
    add(repo, priority=5)
    add(repo, backlog=True)
    add(repo, after=("g4",))
    assert yard.run().error.code == "blocked"
    assert yard.log("order") == ["g3", "g1", "g2"]
    assert "g1.txt" in yard.goal("g2").handoff
    assert [yard.goal(name).step for name in ("g4", "g5")] == [Step.BACKLOG, Step.TODO]


def test_a_move_keeps_the_round_and_its_context_and_carries_notes(yard, repo):
    writing = 'if grep -q "use b" "$GATEPOST_BRIEF"; then touch b; else touch a; fi'
    yard.govern(
        "test ! -e a",
        more=roles(yard, planner="echo plan", implementer=writing),
        files={"CONTEXT.md": "old"},
    )
    add(repo)
    yard.run()
    yard.outside_commit({"CONTEXT.md": "new"})
    repo.gatepost("goal", "move", "g1", "plan", "--notes", "use b")
    assert yard.run().error is None
    assert "a" not in yard.files
    brief = yard.brief("planner")
    assert brief["goal"] == "Write it"
    assert brief["context"]["CONTEXT.md"] == "old"
    assert brief["notes"] == ["use b"]
    assert "`test` exited 1" in brief["last_error"]
    assert yard.goal().round == 1


def test_a_new_round_starts_from_what_landed(yard, repo):
    yard.govern(more=roles(yard, implementer="echo line >> a"))
    add(repo)
    yard.run()
    repo.gatepost("goal", "round", "g1", "Once more")
    yard.run()
    assert repo.git("show", "main:a") == "line\nline"
    assert yard.goal().round == 2
    assert yard.brief()["goal"] == "Once more"


def test_a_move_forward_skips_no_gate_and_rebuilds_what_is_missing(yard, repo):
    yard.govern(more=roles(yard, implementer=OWN_FILE))
    add(repo, backlog=True)
    repo.gatepost("goal", "move", "g1", "done", code=1)
    repo.gatepost("goal", "approve", "g1", code=1)
    assert repo.gatepost("goal", "move", "g1", "governance", "--json").json["step"] == "plan"
    yard.run()
    assert yard.log("checked") == yard.log("reviewed") == [yard.tip]


def test_an_agent_fixes_a_persons_branch_on_top_of_their_commits(yard, repo):
    yard.govern("test ! -e bad", more=roles(yard, implementer="rm bad"))
    mine = repo.branch("feature", {"a": "", "bad": ""})
    yard.land("feature")
    repo.gatepost("goal", "move", "g1", "implement")
    yard.run()
    assert repo.tip("main^") == mine
    assert repo.tip("feature") == mine
    assert yard.goal().step == Step.REVIEW


@pytest.mark.parametrize("own_instructions", [False, True])
def test_only_the_projects_instructions_let_a_reviewer_redirect(yard, repo, own_instructions):
    redirect = """echo '{"verdict": "fail", "redirect": "implement", "notes": "twice"}'"""
    reviewer = f'if [ "$(wc -l < a)" -eq 2 ]; then {PASS}; else {redirect}; fi'
    files = {SKILL_FILE: "Send it back."} if own_instructions else {}
    yard.govern(reviewer=reviewer, more=roles(yard, implementer="echo line >> a"), files=files)
    add(repo)
    yard.run()
    assert yard.goal().step is (Step.REVIEW if own_instructions else Step.FAILED)


def test_a_goal_stops_at_its_budget(yard, repo):
    yard.govern(more=roles(yard, implementer=f"sleep 0.1; {OWN_FILE}"), max_seconds=0.05)
    add(repo)
    assert yard.run_to_failure() == "over-budget"
    assert not yard.log("checked")
    assert repo.gatepost("goal", "show", "g1", "--json").json["spent"]["seconds"] >= 0.1


@pytest.mark.parametrize(
    ("handler", "step", "errors"),
    [
        ("""echo '{"action": "retry"}'""", Step.FAILED, 3),
        ("""echo '{"action": "cancel"}'""", Step.CANCELLED, 1),
        ("""echo '{"action": "move", "step": "implement", "notes": "add b"}'""", Step.REVIEW, 1),
        ("""echo '{"action": "move", "step": "done"}'""", Step.FAILED, 1),
        ("echo shrug", Step.FAILED, 1),
        ("sleep 600", Step.FAILED, 1),
    ],
)
def test_the_error_handler_may_retry_cancel_or_move_back_and_nothing_else(
    yard, repo, handler, step, errors
):
    on_error = toml("on_error", command=handler, limit=2, deadline=1 if "sleep" in handler else 60)
    yard.govern(
        reviewer=f"if [ -e b ]; then {PASS}; else {FAIL}; fi",
        more=on_error + roles(yard, implementer="touch b"),
    )
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    assert yard.goal().step == step
    assert len(yard.facts(Erred)) == errors
    assert ("a" in yard.files) == (step is Step.REVIEW)


def test_a_role_can_be_the_error_handler(yard, repo):
    yard.govern(
        "echo why; false",
        more=toml("on_error", role="handler")
        + roles(yard, handler="""echo '{"action": "fail"}'"""),
    )
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    error = yard.brief("handler")["error"]
    assert error["code"] == "check-failed"
    assert error["output"] == "why\n"
    assert yard.facts(Reported)[0].role == "handler"


def test_the_demo_lands_a_good_change_and_only_one_of_two_that_break_together(tmp_path, home):
    ran = gatepost("demo", "--into", tmp_path / "demo")
    shop = Repo(tmp_path / "demo/shop")
    assert [it["step"] for it in shop.gatepost("goal", "list", "--json").json["goals"]] == [
        "review",
        "review",
        "failed",
    ]
    assert "scripted agent" in ran.stdout
    assert "tests pass in my checkout" in shop.gatepost("goal", "show", "g3").stdout
    assert "coffee" in shop.git("show", "main:shop.py")
    assert "bill.py" not in shop.files()
    assert not list(home.iterdir())
