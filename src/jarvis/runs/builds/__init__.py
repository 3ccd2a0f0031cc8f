"""Builds: a building block (a `Primitive` in the code), carried out in a fresh folder."""
