"""Past conversations: searching, reading, exporting and resuming them."""
