"""Containers of data: datasets in memory, MindRecord files and sparse matrices."""
