from functools import partial

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Analysis, CommandPart, EffectKind, FileEffect
from gatepost.work.calls.intent import intents
from gatepost.work.checkout import checkout_of


def test_a_path_that_leads_into_a_checkout_through_a_link_is_named_from_its_root(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    action = Action(tool=Tool.SHELL, name="Bash", cwd=str(tmp_path))
    analysis = Analysis(
        (CommandPart((), str(tmp_path), ""),),
        (FileEffect(kind=EffectKind.WRITE, part=0, path=f"{tmp_path}/link/new"),),
    )
    found = intents(action, analysis, partial(checkout_of, common=repo.path / ".git"))
    assert found[repo.path].reach.named == ("new",)
