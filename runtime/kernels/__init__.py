"""Array functions by family. They take and return arrays, never write to one, and know nothing of releases."""
