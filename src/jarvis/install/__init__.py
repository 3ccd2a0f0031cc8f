"""Setup, teardown, health checks, the hook script and the login service."""
