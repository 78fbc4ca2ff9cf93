"""The agent port: one backend for each kind of binding, and the roster that chooses among them."""
