"""Setting up, testing a setup, auditing and freeing disk."""
