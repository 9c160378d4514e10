"""Staying with pull requests: opening them, and turning what they are told into tasks."""
