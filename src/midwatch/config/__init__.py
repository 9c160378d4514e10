"""The configuration files, and the settings that come of them."""
