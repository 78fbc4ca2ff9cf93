"""Has the operating system confine the agents and checks that Gatepost starts.

A run gets nothing but what a list allows. Read `rules` first: it describes what one run may do, in
terms that no mechanism owns. `sandbox` puts a run together from these parts:

- `paths` decides what it sees, with `toolchains`, `settings`, `caches` and `lfs`;
- `variables` decides what it inherits, and `clients` adds what some tools need to be told;
- `network` decides what it reaches, and serves it;
- `mechanisms` has one module for each way to enforce the rules;
- `refusals` explains to a run that failed what it was denied.

What is known of programs, their folders and their servers is in `known.toml`.
"""
