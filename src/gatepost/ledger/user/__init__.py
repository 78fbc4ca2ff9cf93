"""The user's ledger: sessions, decisions, asks and all else that belongs to no clone."""
