"""The background process of `work verify` and of a plan's review: `python -m gatepost.surfaces.errand KIND WORK`."""

import os
import sys
from pathlib import Path

from gatepost.app import App
from gatepost.app.work import verifier, workplaces
from gatepost.work import plans
from gatepost.work.errand import Errand


def main(kind: str, id: str) -> None:
    app = App(Path.cwd(), dict(os.environ))
    with workplaces(app) as places:
        place = places(str(app.clone.root))

        def job() -> None:
            work, hands = place.books.work(id), verifier(app, place)
            assert work
            if kind == "review":
                plans.review(place, work, hands.agents, hands.stop)
            else:
                hands.verify(work, staged=kind == "verify-staged")

        Errand(place, kind, id).perform(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
