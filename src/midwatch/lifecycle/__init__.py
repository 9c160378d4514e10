"""Each change of state, written once. All of them run inside the caller's transaction."""
