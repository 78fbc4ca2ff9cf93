"""A fleet's ledger, in PostgreSQL."""
