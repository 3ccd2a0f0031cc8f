"""Agents: saved prompts with their settings, in `.jarvis/agents`."""
