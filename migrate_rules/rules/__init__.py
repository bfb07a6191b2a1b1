"""The built-in rules. Every Rule that a module here defines is registered; a leading underscore marks support."""
