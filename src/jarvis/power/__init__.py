"""Keeping the machine awake, with the lid open or closed."""
