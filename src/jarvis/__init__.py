"""Mission control for people who run many coding agents."""

__version__ = "0.1.0"
