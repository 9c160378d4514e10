"""Notifications: queueing them, wording them and sending them."""
