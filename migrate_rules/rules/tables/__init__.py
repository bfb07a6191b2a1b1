"""Rules that are rows of data. Several may share a file."""
