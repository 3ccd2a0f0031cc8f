"""From a prompt to a merged change: a session's workspace, its diff and snapshots, comments, undo and shipping."""
