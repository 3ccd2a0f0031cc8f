"""Any agent that speaks the Agent Client Protocol. Jarvis can run one, but cannot watch one in a terminal."""
