"""Tokens and their cost. `ledger.open_ledger` is the way in; docs/usage.md shows how."""
