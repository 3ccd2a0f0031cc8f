"""Moving tickets on: opening their jobs, starting and stopping their runs, and taking in the results."""
