"""What Midwatch knows about each language's tools."""
