"""A session's tool calls: what each would do to a checkout, and then what it did."""
