"""What has been announced, so that each thing is announced once by whichever process sees it first."""

from collections.abc import Iterable
from contextlib import closing

from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.system.places import Places


def claim(places: Places, keys: Iterable[str]) -> list[str]:
    """Claim the keys, and return those that nobody had claimed before."""
    sql = "INSERT OR IGNORE INTO notices VALUES (?)"
    database = Database(user_ledger_file(places), "notices", durable=False)
    with closing(database), database.transaction():
        return [key for key in keys if database.execute(sql, [key])]
