"""Landing approved tickets: the merge queue, the commits that it makes, and pull requests."""
