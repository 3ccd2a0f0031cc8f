"""Quota, budgets, the statusline, and what to do when a limit is hit."""
