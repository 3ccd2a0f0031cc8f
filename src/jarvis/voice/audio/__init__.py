"""Sound and models. It runs in the daemon's child, or in the CLI's own process for work on files."""

RATE = 16_000
LONGEST_DICTATION_SECONDS = 600
FRAME = 512
"""The samples that the detector of speech takes at a time: 32 ms."""
