"""Whether a candidate may land."""
