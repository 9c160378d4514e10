"""A small repository and a scripted agent, to watch the real pipeline at work."""
