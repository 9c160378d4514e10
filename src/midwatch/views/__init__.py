"""Records as words, Markdown and pages. Nothing here reads the store or prints."""
