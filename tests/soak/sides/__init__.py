"""The goals beside the night's main one, each with the parts of the audit that judge it."""
