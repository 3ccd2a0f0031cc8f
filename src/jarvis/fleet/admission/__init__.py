"""Deciding whether a run may start now. `policy.Admission` gives the answer, and the rest informs it."""
