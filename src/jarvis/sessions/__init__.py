"""The state of every session, the inbox, and control of sessions."""
