"""What a command does, and the user's rules for answering requests without a prompt."""
