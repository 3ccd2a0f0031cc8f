"""The daemon's side of the engine: the jobs that it hands over, and the messages that the two exchange."""
