"""Tickets: their fields, their states, the transitions between those, and the board that stores them."""
