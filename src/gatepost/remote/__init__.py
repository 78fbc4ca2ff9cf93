"""Remote control: a machine and a device both dial a relay, and speak Noise through it."""
