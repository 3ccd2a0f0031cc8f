"""Sharing tickets with other machines, from the side that holds them and from the side that works on them."""
