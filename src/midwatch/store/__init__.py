"""The store: one SQLite file, and the only truth."""
