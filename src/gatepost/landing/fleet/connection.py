"""Connects to a fleet's database. Importing this needs the extra `fleet`."""

from gatepost.landing.fleet.dispatch import Dispatch
from gatepost.landing.fleet.location import schema_name
from gatepost.ledger.fleet.nodes import FleetLedger
from gatepost.ledger.fleet.postgres import Postgres
from gatepost.project.clone import Clone


def connect(clone: Clone, url: str) -> Dispatch:
    store = Postgres(url, schema_name(clone), "goals", "fleet", lease=clone.policy.fleet.lease)
    return Dispatch(FleetLedger(store))
