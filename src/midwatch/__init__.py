"""Midwatch runs coding agents on a git repository while its owner is away.

The public Python API is `midwatch.api`. Everything else may change between releases.
"""

__version__ = "0.1.0"
