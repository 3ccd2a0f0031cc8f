"""The fleet: tickets, workers in worktrees, a judge, a merge queue and a chief."""
