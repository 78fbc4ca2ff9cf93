from gatepost.landing.attest.statement import AttestedCheck, Landing


def landing(repo, base, commit, **facts):
    """What a landing that passed both gates would have attested."""
    usual = {
        "target": "main",
        "tree": repo.tip(f"{commit}^{{tree}}"),
        "policy": "0" * 64,
        "checks": (AttestedCheck("test", "1" * 64, True),),
        "verdict": "pass",
        "reviewer": "command",
    }
    return Landing(base=base, commit=commit, **usual | facts)
