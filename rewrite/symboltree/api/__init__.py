"""The public classes and passes."""
