from gatepost.config.section import Seconds, Section


class FleetSettings(Section, frozen=True):
    database: str = (
        ""  # a PostgreSQL URL, or $NAME for the variable that holds one; absent: one machine
    )
    lease: Seconds = 30  # seconds before a silent worker's step is given to another
    name: str = ""  # tells this repository from others in the database; by default the remote's address does
