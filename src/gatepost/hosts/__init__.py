"""The agent programs that Gatepost hooks into, one package each: events in, replies out, and what to install."""
