"""What the harnesses share whose agents load a script of Jarvis's: its way to the daemon, and both ends of it."""
