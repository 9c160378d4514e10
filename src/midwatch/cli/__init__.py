"""The command line. It is thin: each command calls one operation and shows its answer."""
