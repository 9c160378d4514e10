"""The operating system: folders, locks, processes and wake-ups."""
