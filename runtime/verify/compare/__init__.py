"""Comparing the two sides of one network: its inputs, the passes, the tolerances and the first difference."""
