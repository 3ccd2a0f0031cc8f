"""What a worker is given: its brief, its worktree, its workspace and the commands that it is granted."""
