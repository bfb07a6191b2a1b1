"""Source files, name resolution and edits."""
