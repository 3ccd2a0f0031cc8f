"""The Telegram bot: a channel for alerts, and a surface for one paired person."""
