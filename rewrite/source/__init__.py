"""Bytes, text and syntax trees; safe writes."""
