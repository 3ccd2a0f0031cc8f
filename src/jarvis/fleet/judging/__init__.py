"""Deciding whether a commit is good enough: the checks, the user's hooks, and what the judge is told."""
