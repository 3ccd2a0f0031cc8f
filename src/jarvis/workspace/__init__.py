"""A worktree that is ready to work in, with its dependencies, its toolchains and its sandbox."""
