"""One function for each thing that an operator can do or read."""
