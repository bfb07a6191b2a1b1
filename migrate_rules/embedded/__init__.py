"""Python inside other text: notebook cells, Markdown fences and the examples of docstrings."""
