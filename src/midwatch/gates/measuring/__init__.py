"""The gate for numbers: an experiment must gain, and no change may let a ratchet slip."""
