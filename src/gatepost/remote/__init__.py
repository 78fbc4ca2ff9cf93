"""Remote control: a machine and a device both dial a relay, and speak Noise through it.

No gate imports this package. Read it in this order:

- `pairing`, `pairings`: the code that pairs a device, and the keys that are pinned then
- `control`: this machine's keys, and the process that keeps its link
- `relay`: passes ciphertext between the two ends, and keeps nothing
- `channel`, `messages`: the encrypted channel, and what is said in it
- `machine`, `responder`: the steered end, which hands requests to the console's application
- `device`, `proxy`: the steering end
"""
