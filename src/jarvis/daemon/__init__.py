"""The HTTP API, the event stream and sign-in."""
