"""Rules for graph mode and compiled functions."""
