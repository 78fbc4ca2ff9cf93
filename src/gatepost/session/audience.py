"""Whose gates hear an event. A session is not confined to the clone that it started in."""

import os

from gatepost.actions.decision import Stage
from gatepost.actions.examiner import Examiner, seat
from gatepost.actions.site import Sites
from gatepost.actions.workspace import Workspace
from gatepost.core.effect import Analysis
from gatepost.core.gate import Gate

Gates = list[tuple[Stage, Gate]]


class Audience:
    def __init__(self, workspace: Workspace, examiner: Examiner, sites: Sites) -> None:
        self._own = workspace
        self._examiner = examiner
        self._sites = sites

    def reached_by(self, analysis: Analysis) -> list[str]:
        """The checkouts with gates in which a call may change something, and the one that it is made in."""
        changes = (it for it in analysis.effects if not it.only_looks)
        places = {it.repository or (it.path if os.path.isdir(it.path) else os.path.dirname(it.path)) for it in changes}
        checkouts = {self._examiner.workspace(it, it).repository for it in places if it}
        return [it for it in sorted({seat(self._own), *checkouts} - {""}) if self._sites(it).gates]

    def gates(self, checkouts: list[str]) -> Gates:
        """Those of the session's own clone, then of these. One checkout speaks for all of its clone."""
        seats = [seat(self._own)]
        clones = {self._own.common} if self._own.repository and set(checkouts) - set(seats) else set()
        for checkout in (it for it in checkouts if it != seats[0]):
            there = self._examiner.workspace(checkout, checkout)
            if there.repository == checkout and there.common not in clones:
                clones.add(there.common)
                seats.append(checkout)
        return [gate for it in seats for gate in self._sites(it).gates]
