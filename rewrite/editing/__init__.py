"""Edits of calls, imports and statements."""
