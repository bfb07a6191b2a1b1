"""The project, its imports and classes, and what each expression is."""
