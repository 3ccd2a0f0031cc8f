"""The assistant: a local router for direct commands, and a brain for everything else."""
