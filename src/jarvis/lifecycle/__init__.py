"""Upgrading Jarvis itself, and restarting what runs of it."""
