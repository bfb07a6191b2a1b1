"""Migrating many files: finding them, sharing them among processes, and saving the results."""
