"""What is shared by the runners of agents that have no sandbox of their own, and so get Jarvis's."""
