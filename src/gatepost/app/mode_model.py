from gatepost.actions.mode_model import ModeModels
from gatepost.app import App
from gatepost.ledger.mode_models import ModeModelLedger
from gatepost.ledger.user import user_ledger_file


def mode_models(app: App) -> ModeModels | None:
    named = app.policy.models.modes
    return ModeModels(named, ModeModelLedger(user_ledger_file(app.places))) if named else None
