"""The migrator and its rules."""
