"""The msrewrite command."""
