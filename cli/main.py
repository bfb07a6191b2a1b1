"""The entry point: picks a command and hands it its arguments."""
