"""Setting a clone up: what `gatepost init` proposes, writes and tries.

`initialisation` does the work. It takes a `proposal`, made from what `python` and `toolchains`
find, and writes it with `policy_file`. Then `trial` may run the checks, and `advice` says what to
do next.
"""
