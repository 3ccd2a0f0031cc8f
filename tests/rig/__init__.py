"""Real agents, tmux and Jarvis in a scratch home, against scripted model servers on loopback."""
