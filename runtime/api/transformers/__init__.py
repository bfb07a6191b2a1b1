"""The parallel Transformer of 1.x, and the unrelated one that has its names in 2.x."""
