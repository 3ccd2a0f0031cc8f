"""Alerts: a policy decides when and where the user is told of something, and channels deliver the message."""
