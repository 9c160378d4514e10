"""Where pull requests live, and pushing to it."""
