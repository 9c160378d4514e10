"""Taking a goal's work: merging it, or opening a pull request."""
