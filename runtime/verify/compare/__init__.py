"""Comparing the two sides of one network: its inputs, the passes, the tolerances and where they part."""
