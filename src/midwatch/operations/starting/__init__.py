"""Creating goals and running their controllers."""
