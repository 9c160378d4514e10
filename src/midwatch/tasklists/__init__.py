"""Reading the task lists that people already have."""
