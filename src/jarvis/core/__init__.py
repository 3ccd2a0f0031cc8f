"""What every feature stands on: paths, storage, events, actions and processes."""
