"""Changing a goal that exists: its tasks, its questions and its sessions."""
