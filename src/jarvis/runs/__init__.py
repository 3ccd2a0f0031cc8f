"""The launcher, and what runs on it: agents, TODOs and builds."""
