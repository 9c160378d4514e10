"""Briefs: what an agent is told."""
