"""Optimisers, the training loop, and what they report to."""
