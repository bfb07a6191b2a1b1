"""Quantisation-aware training, which left the framework in 2.0."""
