"""Primitives, functional operators and Tensor methods."""
