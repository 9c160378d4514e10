"""The guard's corpus, one module for each ecosystem. A model wrote the cases."""
