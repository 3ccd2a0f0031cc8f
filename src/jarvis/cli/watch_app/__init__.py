"""The terminal app behind `jarvis watch`. It is imported only when that runs in a terminal."""
