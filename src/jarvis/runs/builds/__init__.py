"""Builds: a primitive, carried out in a fresh folder."""
