"""The controller: the loop inside `midwatch run`."""
