"""What is recorded: one SQLite file, and all the SQL, as named queries that give typed records."""
