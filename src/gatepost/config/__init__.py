"""The policy: every setting, with its default beside it."""

from msgspec import field

from gatepost.config.actions import Actions, Rules
from gatepost.config.checks import Check, WorkspaceSettings
from gatepost.config.context import Context
from gatepost.config.fleet import FleetSettings
from gatepost.config.guards import Guards
from gatepost.config.landing import Land, OnError
from gatepost.config.models import JudgeSettings, Models, Vertex, Web
from gatepost.config.notify import Notify
from gatepost.config.remote import Remote
from gatepost.config.roles import Binding
from gatepost.config.section import Section
from gatepost.config.staffing import Staffing
from gatepost.config.undo import Undo
from gatepost.config.work import WorkSettings

POLICY_FILE = "gatepost.toml"
_OPTIONAL_ROLES = ("judge", "tester")  # these exist only when they are bound by name


class Policy(Section, frozen=True):
    checks: dict[str, Check] = field(default_factory=dict)
    workspace: WorkspaceSettings = WorkspaceSettings()
    roles: dict[str, Binding] = field(default_factory=dict)
    land: Land = Land()
    on_error: OnError = OnError()
    fleet: FleetSettings = FleetSettings()
    rules: Rules = Rules()
    actions: Actions = Actions()
    work: WorkSettings = WorkSettings()
    staffing: Staffing = Staffing()
    guards: Guards = Guards()
    undo: Undo = Undo()
    notify: Notify = Notify()
    context: Context = Context()
    models: Models = Models()
    vertex: Vertex = Vertex()
    web: Web = Web()
    judge: JudgeSettings = JudgeSettings()
    remote: Remote = Remote()

    def binding(self, role: str) -> Binding | None:
        """Who fills a role. A reviewer that nothing binds is a person; any other such role is vacant."""
        binding = self.roles.get(role) or (
            None if role in _OPTIONAL_ROLES else self.roles.get("default")
        )
        if binding is None:
            return Binding(person=True) if role == "reviewer" else None
        return None if binding.none else binding
