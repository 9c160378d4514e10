"""What judges a commit: finding checks, reading their reports, and the guard."""
