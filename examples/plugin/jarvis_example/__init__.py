"""An example of a Jarvis plugin."""
