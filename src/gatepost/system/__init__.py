"""What Gatepost needs of the operating system: processes, locks, folders and credentials.

Start with `process`, which runs every program but git under `keeper.sh`. `capture` bounds its
output, `secrets` redacts that, and `live_output` shows it meanwhile. `locks`, `places`, `lineage`
and `stopped` each stand alone.
"""
