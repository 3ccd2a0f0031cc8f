"""The sessions and requests of Jarvis on other machines, over SSH."""
