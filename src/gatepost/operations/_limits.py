from gatepost.core.error import Exit, GatepostError


def within(number: int, option: str, most: int, command: str) -> int:
    if not 1 <= number <= most:
        raise GatepostError("usage", f"--{option} is from 1 to {most:,}.", f"gatepost {command}", Exit.USAGE)
    return number
